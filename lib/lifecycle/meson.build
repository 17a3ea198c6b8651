core_sources += files(
  'ledger.cpp',
  'ledger_restore.cpp',
  'link.cpp',
  'protocol.cpp',
  'reconciler.cpp',
  'record.cpp',
  'sourcing.cpp',
)
