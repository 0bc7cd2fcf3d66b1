#!/usr/bin/env bash
# The folders of core/ and bench/ depend one way.
# shellcheck source=.ci/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

end_installing
bash .ci/check_layers.sh .ci/layers.txt
