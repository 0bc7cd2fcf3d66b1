"""glTF and GLB files, from the outside. Usage: gltf.py KINEBENCH FROZEN_FOLDER

A capture's level shows which triangles were read. The oracle turns points by quaternion products,
and so shares no formula with the reader's matrices.
"""
import base64
import copy
import json
import os
import random
import struct
import subprocess
import sys
import tempfile

PROGRAM, FROZEN = (os.path.abspath(path) for path in sys.argv[1:])
MODELS = "/usr/share/assimp/models"
CODES = {5120: "b", 5121: "B", 5122: "h", 5123: "H", 5125: "I", 5126: "f"}


def write(path, data):
    with open(path, "wb") as file:
        file.write(data if isinstance(data, bytes) else json.dumps(data).encode())
    return path


def simulate(path, shape="mesh"):
    write("scene.json", {"version": 1, "bodies": [{"shape": shape, "type": "static", "file": path}]})
    command = [PROGRAM, "simulate", "scene.json", "--steps=0", "--threads=1", "--capture=-"]
    return subprocess.run(command, capture_output=True, check=False)


def triangles_of(path, shape="mesh"):
    done = simulate(path, shape)
    assert done.returncode == 0, done.stderr
    _, vertices, count = struct.unpack_from("<3I", done.stdout, 16)
    points = [struct.unpack_from("<3f", done.stdout, 28 + 12 * i) for i in range(vertices)]
    corners = (struct.unpack_from("<3I", done.stdout, 28 + 12 * (vertices + i)) for i in range(count))
    return [[points[i] for i in triangle] for triangle in corners]


def refused(path, words):
    done = simulate(path)
    text = done.stderr.decode()
    assert done.returncode == 2 and text.count("\n") == 1 and path in text, (words, text)
    assert words in text, (words, text)


def assert_close(found, expected):
    assert len(found) == len(expected), (len(found), len(expected))
    for ours, theirs in zip(found, expected):
        assert all(abs(a - b) < 1e-4 for p, q in zip(ours, theirs) for a, b in zip(p, q)), (ours, theirs)


class Builder:
    def __init__(self):
        self.data = b""
        self.json = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}

    def view(self, rows, component, padding=0):
        packed = [struct.pack(f"<{len(row)}{CODES[component]}{padding}x", *row) for row in rows]
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": sum(map(len, packed))}
        self.json["bufferViews"].append(dict(view, byteStride=len(packed[0])) if padding else view)
        self.data += b"".join(packed) + bytes(-view["byteLength"] % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, rows, component=5126, padding=0, **more):
        kind = f"VEC{len(rows[0])}" if len(rows[0]) > 1 else "SCALAR"
        view = self.view(rows, component, padding)
        self.json["accessors"].append(
            dict(bufferView=view, componentType=component, count=len(rows), type=kind, **more))
        return len(self.json["accessors"]) - 1

    def gltf(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        return dict(self.json, buffers=[{"byteLength": len(self.data), "uri": uri}])

    def glb(self):
        text = json.dumps(dict(self.json, buffers=[{"byteLength": len(self.data)}])).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return b"glTF" + struct.pack("<2I", 2, 12 + len(chunks)) + chunks


def product(a, b):
    (x, y, z, w), (i, j, k, r) = a, b
    return (w * i + x * r + y * k - z * j, w * j + y * r + z * i - x * k,
            w * k + z * r + x * j - y * i, w * r - x * i - y * j - z * k)


def move(pose, point):
    q = pose["rotation"]
    scaled = [p * s for p, s in zip(point, pose["scale"])] + [0]
    turned = product(product(q, scaled), (-q[0], -q[1], -q[2], q[3]))
    return [p + t for p, t in zip(turned, pose["translation"])]


def place(pose, triangles):
    x, y, z = pose["scale"]
    order = (0, 2, 1) if x * y * z < 0 else (0, 1, 2)
    return [[move(pose, triangle[i]) for i in order] for triangle in triangles]


def random_pose():
    q = [random.gauss(0, 1) for _ in range(4)]
    return {"translation": [random.uniform(-5, 5) for _ in range(3)],
            "rotation": [c / sum(c * c for c in q) ** 0.5 for c in q],
            "scale": [random.choice((-1, 1)) * random.uniform(0.5, 1.5) for _ in range(3)]}


def as_matrix(pose):
    origin = pose["translation"]
    axes = (move(pose, axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
    return {"matrix": [c for axis in axes for c in [a - o for a, o in zip(axis, origin)] + [0]]
            + origin + [1]}


def random_scene():
    """A tree of nodes that share one mesh, which has a primitive of each kind."""
    file = Builder()
    p = [[random.randint(-100, 100) / 127 for _ in range(3)] for _ in range(6)]
    floats = file.accessor(p, padding=8)
    quantised = file.accessor([[round(c * 127) for c in v] for v in p], 5120, 1, normalized=True)
    patch = {"count": 2, "indices": {"bufferView": file.view([[1], [4]], 5121), "componentType": 5121},
             "values": {"bufferView": file.view([p[1], p[4]], 5126)}}
    sparse = file.accessor([[9, 9, 9] if i in (1, 4) else v for i, v in enumerate(p)], sparse=patch)
    file.json["meshes"] = [{"primitives": [
        {"attributes": {"POSITION": sparse}},
        {"attributes": {"POSITION": floats}, "mode": 1},
        {"attributes": {"POSITION": quantised}, "mode": 5,
         "indices": file.accessor([[5], [4], [3], [2], [2], [0], [1]], 5123)},
        {"attributes": {"POSITION": floats}, "mode": 6,
         "indices": file.accessor([[3], [0], [1], [5]], 5125)}]}]
    corners = ((0, 1, 2), (3, 4, 5), (5, 4, 3), (4, 2, 3), (2, 0, 1), (0, 1, 3), (1, 5, 3))
    mesh = [[p[i] for i in triangle] for triangle in corners]
    nodes = file.json["nodes"] = [{"mesh": 0}]  # which is in no scene

    def add_node(depth):
        pose, shown = random_pose(), mesh
        node = dict(as_matrix(pose) if depth == 1 else pose, mesh=0, children=[])
        if depth == 2:
            copies = [random_pose(), random_pose()]
            columns = {key.upper(): file.accessor([c[key] for c in copies]) for key in pose}
            node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": columns}}
            shown = place(copies[0], mesh) + place(copies[1], mesh)
        for _ in range(2 if depth < 2 else 0):
            shown = shown + add_node(depth + 1)
            node["children"].append(len(nodes) - 1)
        nodes.append(node)
        return place(pose, shown)

    expected = add_node(0)
    file.json.update(scene=1, scenes=[{"nodes": [0]}, {"nodes": [len(nodes) - 1]}],
                     images=[{"uri": "absent.png"}],
                     extensionsRequired=["KHR_mesh_quantization", "KHR_materials_unlit"])
    return file, expected


def test_transforms_and_containers():
    os.mkdir("data")
    for _ in range(3):
        file, expected = random_scene()
        found = triangles_of(write("embedded.gltf", file.gltf()))
        assert_close(found, expected)
        write("data/a b+c.bin", file.data)
        assert triangles_of(write("external.gltf", file.gltf("data/a%20b+c.bin"))) == found
        assert triangles_of(write("no extension", file.glb())) == found


def test_frozen_files():
    steps = [[(0, 1, 0), (0, 1, -2), (-2, 1, 0)], [(0, 1, -2), (-2, 1, -2), (-2, 1, 0)],
             [(4, 2, 0), (3, 2, 0), (4, 2, 1)], [(4, 2, 1), (3, 2, 0), (3, 2, 1)]]
    for name in ("steps.gltf", "steps.glb"):
        assert triangles_of(f"{FROZEN}/{name}") == steps
    surface = triangles_of(f"{FROZEN}/steps.glb", "hull")
    hull = {tuple(round(c, 4) for c in point) for triangle in surface for point in triangle}
    assert len(hull) >= 6 and hull <= {point for triangle in steps for point in triangle}
    command = [PROGRAM, "profile", "beams.level", "--iterations=1", f"--mesh={FROZEN}/steps.glb"]
    assert b"beams.level/size:4/" in subprocess.check_output(command)


def test_refusals():
    with open(f"{FROZEN}/steps.gltf", encoding="utf-8") as file:
        good = json.load(file)
    os.mkfifo("fifo")
    write("short.bin", b"1234")
    outside = "not a relative path within"
    for keys, value, words in [
            (("asset", "version"), "1.0", "only version 2"),
            (("extensionsRequired",), ["KHR_draco_mesh_compression"], "draco_mesh_compression is not"),
            (("buffers", 0, "uri"), "../steps.bin", outside),
            (("buffers", 0, "uri"), "data/%2e%2E/%2e%2e/steps.bin", outside),
            (("buffers", 0, "uri"), os.path.abspath("short.bin"), outside),
            (("buffers", 0, "uri"), "file:short.bin", outside),
            (("buffers", 0, "uri"), "fifo", "not a regular file"),
            (("buffers", 0, "uri"), "short.bin", "shorter than the byteLength"),
            (("buffers", 0, "uri"), "absent.bin", "cannot read absent.bin"),
            (("buffers", 0, "byteLength"), 60, "not valid glTF"),
            (("bufferViews", 1, "byteOffset"), 52, "bufferViews[1]: it reaches past"),
            (("accessors", 0, "count"), 5, "accessors[0]: it reaches past"),
            (("accessors", 0, "count"), 3, "accessors[1]: element 3 is not the index"),
            (("accessors", 0, "type"), "VEC2", "must be VEC3"),
            (("nodes", 1, "children"), [0], "form a cycle"),
            (("nodes", 1, "mesh"), 1, "meshes[1]: the file refers to this"),
            (("nodes", 1, "mesh"), "0", "nodes[1].mesh: must be an integer"),
            (("nodes", 1, "scale"), [1, 2], "must have 3 numbers"),
            (("nodes", 1, "scale"), [1e7, 1, 1], "past the limit of 1,000,000"),
            (("nodes", 0, "scale"), [0, 1, 1], "no triangle that has an area"),
            (("meshes", 0, "primitives", 0, "mode"), 1, "no triangle"),
            (("meshes", 0, "primitives", 0, "attributes"), 0, "not valid glTF")]:
        bad = target = copy.deepcopy(good)
        for key in keys[:-1]:
            target = target[key]
        target[keys[-1]] = value
        refused(write("bad.gltf", bad), words)

    # Each level of nodes doubles the triangles.
    vast = dict(good, nodes=[{"children": [i + 1, i + 1]} for i in range(40)] + [{"mesh": 0}],
                meshes=[{"primitives": [{"attributes": {"POSITION": 0}}]}],
                accessors=[{"componentType": 5126, "count": 30000, "type": "VEC3"}])
    done = simulate(write("vast.gltf", vast))
    assert b"limit of 16,777,216" in done.stderr or b"out of memory" in done.stderr, done.stderr
    refused(write("deep.gltf", b'{"extras":' + b"[" * 100000), "not glTF")
    with open(f"{FROZEN}/steps.glb", "rb") as file:
        refused(write("cut.glb", file.read()[:-4]), "truncated")


def test_real_files():
    """The volumes are those of the meshes that assimp exports."""
    for path, volume in [("2CylinderEngine-glTF-Binary/2CylinderEngine.glb", 6.67172e7 / 6),
                         ("BoxTextured-glTF/BoxTextured.gltf", 1),
                         ("BoxTextured-glTF-Embedded/BoxTextured.gltf", 1)]:
        triangles = triangles_of(f"{MODELS}/glTF2/{path}")
        found = -sum(product(product(a + (0,), b + (0,)), c + (0,))[3] for a, b, c in triangles) / 6
        assert abs(found / volume - 1) < 1e-5, (path, found)
    refused(f"{MODELS}/glTF2/draco/2CylinderEngine.gltf", "is not supported")
    refused(f"{MODELS}/glTF/BoxTextured-glTF-Binary/BoxTextured.glb", "only version 2")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    random.seed(16)
    test_transforms_and_containers()
    test_frozen_files()
    test_refusals()
    if os.path.isdir(MODELS):
        test_real_files()
