# For `./dev conda`, which builds the files first. They are the tarball's: the libraries are private,
# in lib/texcost, so texcost joins an environment without changing the versions of those in it.
package:
  name: texcost
  version: ${{ env.get("TEXCOST_VERSION") }}

source:
  path: ${{ env.get("TEXCOST_TREE") }}
  use_gitignore: false

build:
  string: "0"
  script: cp -R bin lib share "$PREFIX"
  dynamic_linking:
    # A search path in the injected library would bring this environment's libraries into a program.
    binary_relocation: false

requirements:
  run:
    - __glibc >=${{ env.get("TEXCOST_GLIBC") }}
    - cuda-version >=12.6,<14
    - cuda-nvcc-impl
    - cuda-nvrtc
    - cuda-cupti
    - cuda-cudart-dev
    - cuda-cuobjdump
    - cuda-nvdisasm
    - gxx # nvcc's preprocessor

about:
  summary: Measure how much time a CUDA kernel's texture fetches cost
  license: MIT AND LGPL-3.0-only AND LicenseRef-see-NOTICE
  license_file:
    - share/doc/texcost/LICENSE
    - share/doc/texcost/NOTICE
    - share/doc/texcost/licenses/
