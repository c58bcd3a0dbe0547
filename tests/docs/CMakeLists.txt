# Every command of docs/tutorial.md. listings.cmake checks that none is missing here.
set(tutorial ${PROJECT_SOURCE_DIR}/examples/tutorial)

add_test(NAME Tutorial.Holds
  COMMAND flushproof check ${tutorial} --expect holds)
add_test(NAME Tutorial.HoldsOnFourCpus
  COMMAND flushproof check ${tutorial} --cpus 4 --expect holds)
add_test(NAME Tutorial.RandomRunsFindNothingOnEightCpus
  COMMAND flushproof check ${tutorial} --cpus 8 --engine random --runs 1000 --expect not-found)
add_test(NAME Tutorial.NotWaitingLeavesAFreedTable
  COMMAND flushproof check ${tutorial} --variant no-wait --expect violated:freed-table)
add_test(NAME Tutorial.OneAddressIsTooLittleOnRiscv
  COMMAND flushproof check ${tutorial} --variant one-address --expect violated:freed-table)
add_test(NAME Tutorial.OneAddressIsEnoughOnX86
  COMMAND flushproof check ${tutorial} --variant one-address --arch x86 --expect holds)
add_test(NAME Tutorial.JoiningTheMaskNeedsABarrier
  COMMAND flushproof check ${tutorial} --variant no-barrier --expect violated)
add_test(NAME Tutorial.UnderScItNeedsNone
  COMMAND flushproof check ${tutorial} --variant no-barrier --memory sc --expect holds)
add_test(NAME Tutorial.OneCpuIsVacuous
  COMMAND flushproof check ${tutorial} --cpus 1 --expect vacuous)

add_test(NAME Tutorial.StoresATrace
  COMMAND sh -c [["$@" > result.json]] sh
    $<TARGET_FILE:flushproof> check ${tutorial} --variant no-wait --json --expect violated)
add_test(NAME Tutorial.ReplaysTheStoredTrace
  COMMAND flushproof replay result.json --full-trace --expect violated:freed-table)
set_tests_properties(Tutorial.StoresATrace PROPERTIES FIXTURES_SETUP tutorial_trace)
set_tests_properties(Tutorial.ReplaysTheStoredTrace PROPERTIES FIXTURES_REQUIRED tutorial_trace)

add_test(NAME Tutorial.ListingsAreTheFilesAndCommandsAreTested
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/listings.cmake)

# The script of examples/own-kernel, as its README gives it.
add_test(NAME OwnKernel.PassesItsCi COMMAND bash ${PROJECT_SOURCE_DIR}/examples/own-kernel/ci.sh)
set_tests_properties(OwnKernel.PassesItsCi PROPERTIES
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:$<TARGET_FILE_DIR:flushproof>)
