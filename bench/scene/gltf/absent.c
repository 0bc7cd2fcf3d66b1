// In place of the reader, in a build without TinyGLTF.
#include "scene/gltf/gltf.h"

bool kb_read_gltf(const kb_gltf_request *request, kb_error *error) {
    (void)request;
    return kb_fail(error, "this build cannot read glTF; install TinyGLTF (libtinygltf-dev) and "
                          "build again, or export the mesh as OBJ");
}
