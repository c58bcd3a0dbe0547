# `cpack` makes a Debian package of what Install.cmake installs.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The flushproof project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
  "flushproof runs kernel C on a model of a RISC-V, x86 or arm64 multiprocessor,
and finds whether it can leave a CPU using a stale translation or stale
instructions.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# Whatever the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(library_packages "libboost-dev | libboost1.81-dev, librapidcheck-dev")
if(FLUSHPROOF_FRONT)
  # The program runs clang, git and a tree's Kbuild. dpkg-shlibdeps adds what it links, but for libLLVM, which it
  # finds by a link that belongs to the -dev package.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "clang-${LLVM_VERSION_MAJOR}, git, libllvm${LLVM_VERSION_MAJOR}, llvm-${LLVM_VERSION_MAJOR}, \
lld-${LLVM_VERSION_MAJOR}, make, flex, bison, bc, libc6-dev")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ${library_packages})
  if(mpi_library)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
  endif()
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS ${library_packages})
endif()
include(CPack)
