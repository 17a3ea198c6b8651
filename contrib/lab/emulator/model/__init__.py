"""What exists in the cloud and how it changes.

Everything here runs under `Clock.lock`: on a request's thread, or as a timer on the clock's.
Nothing blocks while holding it. What `render` returns is never changed afterwards, so it may be
encoded once the lock is released.
"""
