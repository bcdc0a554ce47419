// The page of a fragment shader. Its uniforms are those of `live_uniforms` in raster/fullscreen.py.

import { Clock } from "./clock.js";
import { start } from "./stage.js";

start((stage, data) => {
  const { canvas } = stage;
  const clock = new Clock(stage, data);
  if (data.timed) clock.offer(0);
  stage.advance = (seconds) => clock.advance(seconds);

  let pointer = data.mouse.slice(0, 2);
  let mouse = data.mouse;
  stage.draw = () => {
    const [{ time }, { size }] = [clock, stage];
    const frame = Math.round(time * data.fps);
    const times = { time, frame, times: Array(4).fill(time), date: [2000, 0, 1, time] };
    stage.replayer.show(data.recording, {
      size,
      resolution: [...size, 1],
      pointer,
      mouse,
      ...times,
    });
  };

  // As on Shadertoy, `iMouse` follows only drags, and its last two are negative after one.
  function follow(event) {
    const x = (event.offsetX / canvas.clientWidth) * canvas.width;
    pointer = [x, (1 - event.offsetY / canvas.clientHeight) * canvas.height];
    if (event.type === "pointerdown") {
      canvas.setPointerCapture(event.pointerId);
      mouse = [...pointer, ...pointer];
    } else if (event.type === "pointerup") {
      mouse = [...pointer, -Math.abs(mouse[2]), -Math.abs(mouse[3])];
    } else if (event.buttons) mouse = [...pointer, mouse[2], -Math.abs(mouse[3])];
    stage.redraw();
  }
  for (const type of ["down", "move", "up"]) canvas.addEventListener(`pointer${type}`, follow);

  addEventListener("keydown", (event) => {
    if (event.key !== " " || event.target.matches("button")) return;
    event.preventDefault();
    clock.toggle();
  });
});
