# Installs, packs and tests the plugin. Nothing is compiled, and the plugin loads without this.
cmake_minimum_required(VERSION 3.20)

file(STRINGS algorithms/version.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(TurboRegimes VERSION ${version} LANGUAGES NONE)

install(
  DIRECTORY algorithms filters formats plots plugin docs examples
  DESTINATION turboregimes
  PATTERN "__pycache__" EXCLUDE
  REGEX "docs/.*\\.py$" EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION turboregimes)

set(CPACK_GENERATOR ZIP)
set(CPACK_PACKAGE_FILE_NAME "turboregimes-${PROJECT_VERSION}")
set(CPACK_INCLUDE_TOPLEVEL_DIRECTORY OFF)
include(CPack)

enable_testing()
set(TEST_PYTHON "${PROJECT_SOURCE_DIR}/.venv/bin/python"
    CACHE FILEPATH "A Python that has turboregimes[dev]; 'make test' sets this one up")
foreach(group mixing stall readers interfaces released paraview)
  add_test(NAME ${group} COMMAND "${TEST_PYTHON}" -m pytest tests/${group}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()
