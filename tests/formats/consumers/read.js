// node read.js FILE...: prints, as JSON, what three.js makes of each BVH and the Khronos validator of each GLB.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { Vector3 } from "three";
import { BVHLoader } from "three/addons/loaders/BVHLoader.js";

function playBvh(text) {
  const { skeleton, clip } = new BVHLoader().parse(text);
  const bones = Object.fromEntries(skeleton.bones.filter((b) => b.name !== "ENDSITE").map((b) => [b.name, b]));
  const positions = Object.fromEntries(Object.keys(bones).map((name) => [name, []]));
  const times = [...clip.tracks[0].times];
  for (const time of times) {
    for (const track of clip.tracks) {
      const [, name, property] = track.name.match(/(.*)\.(\w+)$/);
      bones[name][property].fromArray(track.createInterpolant().evaluate(time));
    }
    for (const name in bones) positions[name].push(bones[name].getWorldPosition(new Vector3()).toArray());
  }
  return { times, positions };
}

const results = {};
for (const path of process.argv.slice(2)) {
  const bytes = readFileSync(path);
  results[path] = path.endsWith(".bvh")
    ? playBvh(bytes.toString())
    : (await validator.validateBytes(new Uint8Array(bytes))).issues;
}
console.log(JSON.stringify(results));
