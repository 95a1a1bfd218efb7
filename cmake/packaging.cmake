# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS foster)
install(FILES docs/foster.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES docs/completion.bash RENAME foster
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Slim images keep no file of a package's documentation but this one.
install(FILES ${PROJECT_BINARY_DIR}/NOTICES RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_BINARY_DIR}/foster.cdx.json DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}
        PATTERN foster.1 EXCLUDE PATTERN completion.bash EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The foster authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "One binary that runs a command, owns all that descends from it,\nand ends all of it in bounded time.")
if(NOT FOSTER_STATIC)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
if(CMAKE_CROSSCOMPILING)
  string(REPLACE x86_64 amd64 debian_architecture ${CMAKE_SYSTEM_PROCESSOR})
  string(REPLACE aarch64 arm64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${debian_architecture})
else()
  set(CPACK_STRIP_FILES ON)
endif()
include(CPack)
