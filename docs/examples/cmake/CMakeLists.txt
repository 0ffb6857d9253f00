cmake_minimum_required(VERSION 3.21)
project(example C)
enable_testing()

# The SQLite that the product links. Its options are PUBLIC, so that the tests see them too.
add_library(sqlite3 STATIC sqlite3.c)
target_include_directories(sqlite3 PUBLIC .)
target_compile_definitions(sqlite3 PUBLIC SQLITE_THREADSAFE=0)

find_program(TH3GEN th3gen REQUIRED)
file(GLOB TESTS CONFIGURE_DEPENDS tests/*.test tests/*.cfg)
add_custom_command(OUTPUT th3.c COMMAND ${TH3GEN} ${TESTS} -o th3.c DEPENDS ${TESTS} ${TH3GEN} VERBATIM)
add_executable(th3 th3.c)
target_link_libraries(th3 sqlite3 m)

add_test(NAME th3 COMMAND th3)
# An emulator may lose the exit code, so the log decides.
set_tests_properties(th3 PROPERTIES
  PASS_REGULAR_EXPRESSION "\nth3: 0 errors out of [1-9]"
  FAIL_REGULAR_EXPRESSION "\n ")
