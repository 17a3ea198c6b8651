core_sources += files(
  'ledger.cpp',
  'ledger_commands.cpp',
  'ledger_restore.cpp',
  'ledger_rounds.cpp',
  'making.cpp',
  'link.cpp',
  'protocol.cpp',
  'reconciler.cpp',
  'record.cpp',
  'set_mark.cpp',
  'sourcing.cpp',
  'state_folder.cpp',
)
