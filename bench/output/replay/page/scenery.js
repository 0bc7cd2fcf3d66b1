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
 * Leaves out a face when it is seen from a side that its `cut` has the bit of.
 * @param {THREE.Shader} shader
 */
function cutFaces(shader) {
  shader.vertexShader = `attribute float cut;\n${shader.vertexShader}`.replace(
    "#include <fog_vertex>",
    `if (dot(transformedNormal, -mvPosition.xyz) > 0.0 ? mod(cut, 2.0) > 0.5 : cut > 1.5)
      gl_Position = vec4(2.0, 2.0, 2.0, 1.0);`,
  );
}

class Meshes {
  /**
   * @param {THREE.Scene} scene
   * @param {Film} film
   * @param {Cutaway} cutaway
   */
  constructor(scene, film, cutaway) {
    const { bodies } = film.now.seek(0);
    const outline = new THREE.LineBasicMaterial({
      color: GLASS_COLOR,
      transparent: true,
      opacity: 0.3,
    });
    const obstacles = cutaway.obstacles.filter(({ isBox }) => !isBox);
    this.items = obstacles.map((obstacle) => {
      const { row, triangles, isRoom } = obstacle;
      const points = triangles.flatMap(({ a, b, c }) => [a, b, c]);
      const geometry = new THREE.BufferGeometry().setFromPoints(points);
      const cut = new THREE.BufferAttribute(new Float32Array(points.length), 1);
      geometry.setAttribute("cut", cut);
      geometry.computeVertexNormals();
      const material = new THREE.MeshStandardMaterial({
        color: isRoom ? WALL_COLOR : SCENERY_COLOR,
        roughness: 0.8,
        metalness: 0,
        side: THREE.DoubleSide,
      });
      material.onBeforeCompile = cutFaces;
      const mesh = new THREE.Mesh(geometry, material);
      mesh.receiveShadow = true;
      if (bodies.sensor[row] !== SENSOR.none)
        material.setValues({ transparent: true, opacity: GHOST.opacity, depthWrite: false });
      else mesh.castShadow = !isRoom && !isScenery(bodies, row);
      if (points.length < 15000)
        mesh.add(
          new THREE.LineSegments(new THREE.EdgesGeometry(geometry, CREASE_DEGREES), outline),
        );
      scene.add(mesh);
      return { obstacle, mesh, material, cut, drawnCuts: "" };
    });
  }

  /** @param {Moment} moment */
  draw(moment) {
    const { bodies } = moment.now;
    for (const item of this.items) {
      const { obstacle, mesh, material, cut } = item;
      const { row, patches, cuts } = obstacle;
      mesh.visible = bodies.shape[row] === SHAPE.mesh;
      positionAt(moment, row, mesh.position);
      turnAt(moment, row, mesh.quaternion);
      if (bodies.sensor[row] !== SENSOR.none) material.color = sensorColor(bodies, row);
      if (item.drawnCuts === [...cuts].join()) continue;
      item.drawnCuts = [...cuts].join();
      for (let i = 0; i < cut.count; i++) cut.setX(i, cuts.get(patches[Math.floor(i / 3)]) ?? 0);
      cut.needsUpdate = true;
    }
  }
}
