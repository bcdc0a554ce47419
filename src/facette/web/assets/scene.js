// The page of a scene. Its data come from web/scenes.py.

import { Camera } from "./camera.js";
import { Clock } from "./clock.js";
import { steer } from "./gestures.js";
import { Haste } from "./replay.js";
import { asOptions, asPython } from "./spelling.js";
import { element, report, start } from "./stage.js";
import { dot, rounded } from "./vectors.js";

const SECONDS_PER_TURN = 12;

class Viewer {
  constructor(stage, data) {
    Object.assign(this, { stage, data, clip: data.clips[0] });
    this.camera = new Camera(data.camera, data.box);
    this.clock = new Clock(stage, { time: data.time, play: data.play || data.turntable });
    this.offerPlayback();
    stage.advance = (seconds) => this.advance(seconds);
    stage.draw = (haste) => this.show(element("wireframe").checked ? "wireframe" : "solid", haste);
  }

  offerPlayback() {
    const duration = this.clip.times.at(-1);
    if (this.data.clips.length > 1 || duration || this.data.timed || this.data.turntable) {
      this.clock.offer(duration);
    }
  }

  advance(seconds) {
    const isRunning = this.clock.advance(seconds);
    if (isRunning && this.data.turntable)
      this.camera.orbit((-2 * Math.PI * seconds) / SECONDS_PER_TURN, 0);
    return isRunning;
  }

  get poseIndex() {
    return Math.max(
      0,
      this.clip.times.findLastIndex((time) => time <= this.clock.time + 1e-9),
    );
  }

  // The time of the picture. While an animation lasts, that of the pose.
  get time() {
    const { times } = this.clip;
    const { time } = this.clock;
    return time > 0 && time < times.at(-1) ? times[this.poseIndex] : time;
  }

  show(style, haste) {
    const { stage, camera, time } = this;
    const equations = this.data.planes.map(({ normal, offset }) => [
      ...normal,
      dot(normal, camera.eye) + offset,
    ]);
    const view = camera.uniforms(stage.size, stage.replayer.hasFloatDepth);
    const recording = this.clip.poses[this.poseIndex][style];
    stage.replayer.show(recording, { ...view, time, "planes.equations": equations }, haste);
    return recording;
  }

  // The data outputs at the pixel nearest a place, with the point that they are of.
  pick(place) {
    const { stage } = this;
    const { size } = stage;
    const pixel = place.map((x, i) =>
      Math.min(Math.floor(((x + 1) / 2) * size[i] - i * 1e-6), size[i] - 1),
    );
    const found = stage.replayer.read(this.show("solid", Haste.GREAT), ...pixel);
    stage.redraw();
    if (found.object_id < 0) return null;
    const centre = pixel.map((x, i) => (2 * x + 1) / size[i] - 1);
    return { ...found, point: this.camera.pointAt(centre, size, found.depth) };
  }

  describe(place) {
    const found = this.pick(place);
    if (!found) return report("");
    const { object_id: object, face_id: face, point, depth } = found;
    const [, name] = this.data.names.findLast(([first]) => first <= object);
    const where = point.map((x) => rounded(x, depth, 4)).join(", ");
    report(
      `${name ? `${name}: ` : ""}object ${object}, ${face < 0 ? "cap" : `face ${face}`}, at (${where})`,
    );
  }

  centre(place) {
    const found = this.pick(place);
    if (found) this.camera.centre(found.point, this.stage.size);
    else this.reset();
  }

  reset() {
    this.camera.reset();
    this.stage.redraw();
  }

  // The text also shows, selected, since a browser may keep a page from the clipboard.
  copy(spell) {
    const moment = element("playback").hidden ? {} : { time: this.time };
    if (this.clip.choice !== null) moment.animation = this.clip.choice;
    const text = spell(this.camera, this.stage.nominalSize, moment);
    report(text ?? "The command line has no options for this camera. Copy it as Python.");
    if (text === null) return;
    getSelection().selectAllChildren(element("report"));
    if (!document.execCommand("copy")) navigator.clipboard?.writeText(text).catch(() => {});
  }
}

function addClips(viewer) {
  const { clips } = viewer.data;
  const menu = element("clips");
  menu.hidden = clips.length < 2;
  menu.append(...clips.map(({ name, choice }) => new Option(name || `Animation ${choice ?? 0}`)));
  menu.onchange = () => {
    viewer.clip = clips[menu.selectedIndex];
    viewer.clock.time = 0;
    viewer.offerPlayback();
    viewer.stage.redraw();
  };
}

function addPlaneSlider(stage, plane, number) {
  const label = element("plane").content.firstElementChild.cloneNode(true);
  const slider = label.querySelector("input");
  const [min, max] = plane.range;
  label.prepend(`Plane ${number + 1}`);
  Object.assign(slider, { min, max, value: plane.offset });
  slider.oninput = () => {
    plane.offset = rounded(slider.valueAsNumber, max - min);
    report(`fc.Plane(${[...plane.normal.map((x) => rounded(x, 1)), plane.offset].join(", ")})`);
    stage.redraw();
  };
  element("plane").before(label);
}

start((stage, data) => {
  const viewer = new Viewer(stage, data);
  addClips(viewer);
  for (const [number, plane] of data.planes.entries()) addPlaneSlider(stage, plane, number);
  element("tools").hidden = false;
  element("wireframe").onchange = () => stage.redraw();
  element("reset").onclick = () => viewer.reset();
  element("python").onclick = () => viewer.copy(asPython);
  element("options").onclick = () => viewer.copy(asOptions);
  element("help").onclick = () =>
    report(element("report").textContent ? "" : element("help").title);

  const press = (id) => () => element(id).click();
  steer(stage, viewer.camera, {
    click: (place) => viewer.describe(place),
    doubleClick: (place) => viewer.centre(place),
    keys: {
      " ": press("play"),
      w: press("wireframe"),
      r: press("reset"),
      c: press("python"),
      "?": press("help"),
      Enter: () => viewer.describe([0, 0]),
      Escape: () => report(""),
    },
  });
});
