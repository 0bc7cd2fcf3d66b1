// Many things in one draw call: lit solids, and flat shapes that face the camera. Both are filled
// anew for each picture: add each thing, then upload.
"use strict";

/**
 * A colour as the lights see it.
 * @param {number} hex
 */
function linear(hex) {
  return new THREE.Color(hex).convertSRGBToLinear();
}

/**
 * @param {number} capacity
 * @param {number} size
 */
function instanceAttribute(capacity, size) {
  return new THREE.InstancedBufferAttribute(new Float32Array(Math.max(1, capacity) * size), size);
}

/**
 * @param {THREE.BufferAttribute} attribute
 * @param {number} count instances in use
 */
function uploadAttribute(attribute, count) {
  attribute.updateRange.count = Math.max(1, count) * attribute.itemSize;
  attribute.needsUpdate = true;
}

/**
 * three.js r111 has no colour for an instance, so this adds one, with a glow. It also marks the
 * edges of a box or a hull, to tell stacked ones apart, and a sphere's equator and a capsule's seam,
 * to show them turn. Walls get 2 m tiles, for scale.
 * @param {THREE.Shader} shader
 */
function tintInstances(shader) {
  const shared = "varying vec4 vTint; varying vec3 vLocal, vSize; varying vec2 vInset;\n";
  shader.vertexShader = `${shared}attribute vec4 tint;
    #ifdef HULL
      attribute vec2 inset;
    #endif
    ${shader.vertexShader}`.replace(
    "#include <begin_vertex>",
    `#include <begin_vertex>
    vTint = tint;
    vLocal = position;
    #ifdef HULL
      vInset = inset;
    #endif
    vSize = vec3(length(instanceMatrix[0].xyz), length(instanceMatrix[1].xyz),
                 length(instanceMatrix[2].xyz));`,
  );
  shader.fragmentShader = `${shared}${shader.fragmentShader}`.replace(
    "#include <color_fragment>",
    `diffuseColor.rgb = vTint.rgb;
    #if defined(SPHERE)
      diffuseColor.rgb *= mix(0.5, 1.0, smoothstep(0.07, 0.1, abs(vLocal.y)));
    #elif defined(CAPSULE)
      diffuseColor.rgb *= mix(0.7, 1.0, smoothstep(0.05, 0.08, abs(vLocal.z)));
    #else
      #ifdef HULL
        float toEdge = vInset.x, widest = 0.15 * vInset.y;
      #else
        vec3 inset = (1.0 - abs(vLocal)) * vSize;
        float toEdge = max(min(inset.x, inset.y), min(max(inset.x, inset.y), inset.z));
        float widest = 0.25 * min(vSize.x, min(vSize.y, vSize.z));
      #endif
      float width = min(0.003 * length(vViewPosition), widest);
      float edge = 1.0 - smoothstep(0.3 * width, width, toEdge);
      diffuseColor.rgb *= mix(1.0, EDGE_SHADE, edge);
      diffuseColor.a = mix(diffuseColor.a, min(1.0, 6.0 * diffuseColor.a), edge);
    #endif
    #ifdef TILED
      vec3 tile = floor(0.999 * vLocal * vSize / 2.0 + 0.25);
      diffuseColor.rgb *= 1.0 + 0.18 * mod(tile.x + tile.y + tile.z, 2.0);
    #endif
    totalEmissiveRadiance = diffuseColor.rgb * vTint.a;`,
  );
}

/** @typedef {{casts?: boolean, opacity?: number, edgeShade?: number, tiled?: boolean}} Look */

class Solids {
  /**
   * @param {THREE.Scene} scene
   * @param {"SPHERE" | "BOX" | "CAPSULE" | "HULL"} kind
   * @param {THREE.BufferGeometry} geometry
   * @param {Look} look
   */
  constructor(
    scene,
    kind,
    geometry,
    { casts = true, opacity = 1, edgeShade = 0.45, tiled = false },
  ) {
    this.tint = instanceAttribute(1, 4);
    geometry.setAttribute("tint", this.tint);
    this.geometry = geometry;
    const material = new THREE.MeshStandardMaterial({
      roughness: kind === "SPHERE" || kind === "CAPSULE" ? 0.4 : 0.75,
      metalness: 0,
      opacity,
      transparent: opacity < 1,
      depthWrite: opacity === 1,
    });
    Object.assign(material.defines, { [kind]: "", EDGE_SHADE: edgeShade.toFixed(2) });
    if (tiled) material.defines.TILED = "";
    material.onBeforeCompile = tintInstances;
    this.mesh = new THREE.InstancedMesh(geometry, material, 1);
    this.mesh.frustumCulled = false;
    this.mesh.castShadow = casts;
    this.mesh.receiveShadow = opacity === 1;
    scene.add(this.mesh);
    this.count = 0;
  }

  /**
   * @param {THREE.Matrix4} matrix
   * @param {THREE.Color} color
   * @param {number} [glow]
   */
  add(matrix, color, glow = 0) {
    if (this.count === this.tint.count) this.grow();
    this.mesh.setMatrixAt(this.count, matrix);
    this.tint.setXYZW(this.count++, color.r, color.g, color.b, glow);
  }

  grow() {
    this.tint = instanceAttribute(2 * this.count, 4).copyArray(this.tint.array);
    this.geometry.setAttribute("tint", this.tint);
    this.mesh.instanceMatrix = instanceAttribute(2 * this.count, 16).copyArray(
      this.mesh.instanceMatrix.array,
    );
  }

  upload() {
    this.mesh.count = this.count;
    this.mesh.visible = this.count > 0;
    uploadAttribute(this.mesh.instanceMatrix, this.count);
    uploadAttribute(this.tint, this.count);
    this.count = 0;
  }
}

// `pixel` is a pixel's size at a distance of 1: nothing gets too thin to see.
const FLAT_SHAPE = `
  attribute vec4 head, tail, tint, extra;
  uniform float pixel;
  varying vec2 vAt;
  varying vec4 vTint, vExtra;
  void main() {
    vec3 a = (viewMatrix * vec4(head.xyz, 1.0)).xyz;
    vec3 b = (viewMatrix * vec4(tail.xyz, 1.0)).xyz;
    vec3 at = position.x < 0.0 ? a : b;
    float size = max(head.w, tail.w * pixel * length(at));
    #ifdef STRIP
      vec3 side = cross(b - a, at);
      at += side / max(length(side), 1e-12) * position.y * size;
    #else
      // Toward the camera, to clear the surface that it lies on, but no larger for that.
      at = (at + vec3(position.xy, 0.0) * size) * max(0.5, 1.0 - 0.6 * size / length(at));
    #endif
    gl_Position = projectionMatrix * vec4(at, 1.0);
    vAt = position.xy;
    vTint = tint;
    vExtra = extra;
  }`;

/** The uniforms that all flat shapes share. */
const flatUniforms = { pixel: { value: 0.001 }, time: { value: 0 } };

/** Strips from one point to another, or squares round one. Their colours are as displayed. */
class Flats {
  /**
   * @param {THREE.Scene} scene
   * @param {number} capacity
   * @param {"STRIP" | "SQUARE"} kind
   * @param {string} paint GLSL that sets gl_FragColor, from vAt (-1 to 1), vTint, vExtra and time
   * @param {THREE.ShaderMaterialParameters} [settings]
   */
  constructor(scene, capacity, kind, paint, settings = {}) {
    this.geometry = new THREE.InstancedBufferGeometry();
    const corners = [-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0];
    this.geometry.setAttribute("position", new THREE.Float32BufferAttribute(corners, 3));
    this.geometry.setIndex([0, 1, 2, 0, 2, 3]);
    this.attributes = ["head", "tail", "tint", "extra"].map((name) => {
      const attribute = instanceAttribute(capacity, 4);
      this.geometry.setAttribute(name, attribute);
      return attribute;
    });
    const material = new THREE.ShaderMaterial({
      defines: { [kind]: "" },
      uniforms: flatUniforms,
      vertexShader: FLAT_SHAPE,
      fragmentShader: `uniform float time; varying vec2 vAt; varying vec4 vTint, vExtra;
        void main() { ${paint} }`,
      side: THREE.DoubleSide,
      ...settings,
    });
    this.mesh = new THREE.Mesh(this.geometry, material);
    this.mesh.frustumCulled = false;
    this.mesh.renderOrder = 1;
    scene.add(this.mesh);
    this.capacity = capacity;
    this.count = 0;
  }

  /**
   * @param {THREE.Vector3} head
   * @param {THREE.Vector3} tail
   * @param {{color: THREE.Color, alpha: number, size: number, pixels: number}} pen the half width in
   *   metres, and its least in pixels
   * @param {number} [x] this and the next two reach the paint as vExtra
   */
  add(head, tail, { color, alpha, size, pixels }, x = 0, y = 0, z = 0) {
    if (this.count === this.capacity) return;
    const [heads, tails, tints, extras] = this.attributes;
    heads.setXYZW(this.count, head.x, head.y, head.z, size);
    tails.setXYZW(this.count, tail.x, tail.y, tail.z, pixels);
    tints.setXYZW(this.count, color.r, color.g, color.b, alpha);
    extras.setXYZW(this.count++, x, y, z, 0);
  }

  upload() {
    this.geometry.maxInstancedCount = this.count;
    this.mesh.visible = this.count > 0;
    for (const attribute of this.attributes) uploadAttribute(attribute, this.count);
    this.count = 0;
  }
}

/** Settings for a flat shape that gives light, and hides nothing. */
const LIGHT = { transparent: true, depthWrite: false, blending: THREE.AdditiveBlending };

const GLOW_PAINT = `
  float near = max(0.0, 1.0 - length(vAt));
  gl_FragColor = vec4(vTint.rgb + pow(near, 4.0), vTint.a * near * near);`;

/**
 * The most rows that a table has in any frame.
 * @param {keyof Frame} name
 */
function capacityOf(name) {
  return recording.frames.tables.find((table) => table.name === name)?.capacity ?? 0;
}
