"""What the tests of receipts, budgets and chip use share."""

import json


def receipt(lab, job, **options):
    return json.loads(lab.run("sslice", "job", "--json", job, **options).stdout)


def await_seconds(lab, job, cause, least=2):
    lab.wait_until(lambda: receipt(lab, job)["seconds"][cause] >= least, f"time for {cause}")
