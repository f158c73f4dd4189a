// node read.js FILE...: prints, as JSON, what three.js makes of each BVH and FBX, and the Khronos validator of each GLB.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { BVHLoader } from "three/addons/loaders/BVHLoader.js";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";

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

function playFbx(bytes) {
  const scene = new FBXLoader().parse(new Uint8Array(bytes).buffer, "");
  const [clip] = scene.animations;
  const times = [...clip.tracks.reduce((a, b) => (a.times.length < b.times.length ? b : a)).times];
  const places = () => {
    const found = {};
    scene.traverse((node) => node.isBone && (found[node.name] ??= node.getWorldPosition(new Vector3()).toArray()));
    return found;
  };
  const rest = places();
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(clip).setLoop(LoopOnce).play().clampWhenFinished = true;
  const frames = times.map((time) => mixer.setTime(time) && places());
  const positions = Object.fromEntries(Object.keys(rest).map((name) => [name, frames.map((frame) => frame[name])]));
  return { times, rest, positions };
}

const results = {};
for (const path of process.argv.slice(2)) {
  const bytes = readFileSync(path);
  if (path.endsWith(".bvh")) results[path] = playBvh(bytes.toString());
  else if (path.endsWith(".fbx")) results[path] = playFbx(bytes);
  else results[path] = (await validator.validateBytes(new Uint8Array(bytes))).issues;
}
console.log(JSON.stringify(results));
