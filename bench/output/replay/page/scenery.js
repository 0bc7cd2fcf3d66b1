// The setting: lights, meshes, and a grid under the scene.
"use strict";

/**
 * @param {THREE.Scene} scene
 * @param {Survey} survey
 */
function addLights(scene, { centre, radius }) {
  const sun = new THREE.DirectionalLight(0xfff1dd, 1.05);
  sun.position
    .set(-0.45, 1, 0.6)
    .setLength(3 * radius)
    .add(centre);
  sun.target.position.copy(centre);
  sun.castShadow = true;
  sun.shadow.mapSize.set(2048, 2048);
  sun.shadow.bias = -0.0004;
  const reach = 1.6 * radius;
  Object.assign(sun.shadow.camera, {
    left: -reach,
    right: reach,
    bottom: -reach,
    top: reach,
    near: 0,
    far: 8 * radius,
  });
  const rim = new THREE.DirectionalLight(0x7fa8ff, 0.35);
  rim.position.set(1, 0.3, -0.4);
  scene.add(sun, sun.target, rim, new THREE.HemisphereLight(0xbfd4ff, 0x4a4458, 0.55));
}

/**
 * A grid that fades into the distance, to give a sense of place. It is no part of the scene, so it
 * lies under the action and hides nothing.
 * @param {THREE.Scene} scene
 * @param {Survey} survey
 */
function addGrid(scene, { ground, centre, radius }) {
  const reach = 4 * radius;
  const cell = 10 ** Math.round(Math.log10(radius / 8));
  const material = new THREE.ShaderMaterial({
    uniforms: { cells: { value: reach / cell } },
    vertexShader: `varying vec2 vAt;
      void main() {
        vAt = position.xy;
        gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
      }`,
    fragmentShader: `uniform float cells; varying vec2 vAt;
      void main() {
        vec2 at = vAt * cells;
        vec2 away = abs(fract(at + 0.5) - 0.5) / fwidth(at);
        float line = max(0.0, 1.0 - min(away.x, away.y)) * smoothstep(0.5, 0.05, length(fwidth(at)));
        float fade = pow(max(0.0, 1.0 - length(vAt)), 2.0);
        gl_FragColor = vec4(0.45, 0.58, 0.85, fade * (0.1 + 0.3 * line));
      }`,
    transparent: true,
    depthWrite: false,
  });
  material.extensions.derivatives = true;
  const grid = new THREE.Mesh(new THREE.PlaneBufferGeometry(2, 2), material);
  grid.scale.setScalar(reach);
  grid.rotateX(-Math.PI / 2);
  grid.position.set(centre.x, ground - 0.05 * radius, centre.z);
  scene.add(grid);
}

/**
 * @param {Fixed} fixed
 * @param {number} mesh its row
 */
function meshGeometry({ meshes, corners }, mesh) {
  const points = Array.from({ length: meshes.corners[mesh] }, (_, i) =>
    pointAt(corners, meshes.first[mesh] + i),
  );
  const geometry = new THREE.BufferGeometry().setFromPoints(points);
  geometry.computeVertexNormals();
  return geometry;
}

/**
 * A point of the action with the mesh both over it and under it, if there is one.
 * @param {THREE.Mesh} mesh
 * @param {THREE.Vector3[]} points
 */
function pointInside(mesh, points) {
  /** @type {(point: THREE.Vector3, y: number) => boolean} */
  const meets = (point, y) =>
    new THREE.Raycaster(point, new THREE.Vector3(0, y, 0), 0.01).intersectObject(mesh).length > 0;
  return points.slice(0, 12).find((point) => meets(point, 1) && meets(point, -1));
}

/**
 * Opens a room, however its triangles are wound: a face is left out when its plane comes between
 * the camera and a point inside.
 * @param {THREE.Material} material
 * @param {THREE.Vector3} inside local to the mesh, so that it moves with it
 * @param {{value: boolean}} cutaway
 */
function cutAway(material, inside, cutaway) {
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, { inside: { value: inside }, cutaway });
    shader.vertexShader =
      `uniform vec3 inside; uniform bool cutaway;\n${shader.vertexShader}`.replace(
        "#include <fog_vertex>",
        `if (cutaway && dot(transformedNormal, -mvPosition.xyz) * dot(normal, inside - position) < 0.0)
        gl_Position = vec4(2.0, 2.0, 2.0, 1.0);`,
      );
  };
}

class Meshes {
  /**
   * @param {THREE.Scene} scene
   * @param {Film} film
   * @param {Survey} survey
   */
  constructor(scene, film, survey) {
    const { bodies } = film.now.seek(0);
    const { meshes } = film.fixed;
    this.cutaway = { value: true };
    /** @type {{row: number, mesh: THREE.Mesh, material: THREE.MeshStandardMaterial}[]} */
    this.items = [];
    const outline = new THREE.LineBasicMaterial({
      color: GLASS_COLOR,
      transparent: true,
      opacity: 0.3,
    });
    for (let i = 0; i < meshes.count; i++) {
      const row = rowOfBody(bodies, meshes.body[i]);
      if (row < 0) continue;
      const geometry = meshGeometry(film.fixed, i);
      const material = new THREE.MeshStandardMaterial({
        color: SCENERY_COLOR,
        roughness: 0.8,
        metalness: 0,
        side: THREE.DoubleSide,
      });
      const mesh = new THREE.Mesh(geometry, material);
      mesh.receiveShadow = true;
      pointAt(bodies, row, mesh.position);
      rotationAt(bodies, row, mesh.quaternion);
      mesh.updateMatrixWorld();
      const inside = pointInside(mesh, survey.start);
      if (bodies.sensor[row] !== SENSOR.none)
        material.setValues({ transparent: true, opacity: GHOST.opacity, depthWrite: false });
      else if (inside) {
        material.color = WALL_COLOR;
        cutAway(material, mesh.worldToLocal(inside.clone()), this.cutaway);
      } else mesh.castShadow = !isScenery(bodies, row);
      if (meshes.corners[i] < 15000)
        mesh.add(new THREE.LineSegments(new THREE.EdgesGeometry(geometry, 25), outline));
      scene.add(mesh);
      this.items.push({ row, mesh, material });
    }
  }

  /**
   * @param {Moment} moment
   * @param {Sight} sight
   */
  draw(moment, sight) {
    const { bodies } = moment.now;
    this.cutaway.value = sight.cutaway;
    for (const { row, mesh, material } of this.items) {
      mesh.visible = bodies.shape[row] === SHAPE.mesh;
      positionAt(moment, row, mesh.position);
      turnAt(moment, row, mesh.quaternion);
      if (bodies.sensor[row] !== SENSOR.none) material.color = sensorColor(bodies, row);
    }
  }
}
