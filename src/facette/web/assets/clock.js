// Time, with the button and the slider that steer it.

import { element } from "./stage.js";

export class Clock {
  #stage;
  #duration = 0;
  isPlaying = false;

  constructor(stage, { time, play }) {
    this.#stage = stage;
    this.time = time;
    element("play").onclick = () => this.toggle();
    element("time").oninput = ({ target }) => {
      this.time = target.valueAsNumber;
      this.#play(false);
    };
    this.#play(play && !matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  // Shows the controls. With a duration there is a slider, and time goes round.
  offer(duration) {
    this.#duration = duration;
    element("playback").hidden = false;
    Object.assign(element("time"), { hidden: !duration, max: duration });
    this.#show();
  }

  toggle() {
    this.#play(!this.isPlaying);
  }

  // Returns whether it is running.
  advance(seconds) {
    if (!this.isPlaying || element("playback").hidden) return false;
    this.time += seconds;
    if (this.#duration) this.time %= this.#duration;
    this.#show();
    return true;
  }

  #play(isOn) {
    this.isPlaying = isOn;
    element("play").textContent = isOn ? "Pause" : "Play";
    this.#show();
    this.#stage.redraw();
  }

  #show() {
    element("time").value = this.time;
    element("seconds").textContent = `${this.time.toFixed(2)} s`;
  }
}
