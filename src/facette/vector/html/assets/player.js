const figure = document.currentScript.parentElement;
const film = JSON.parse(document.currentScript.previousElementSibling.textContent);

// Calls `show` with each frame's number as its time comes. A click or the space bar pauses.
function play(count, show) {
  const calm = matchMedia("(prefers-reduced-motion: reduce)");
  let shown = 0;
  let request = null;

  function run(playing) {
    cancelAnimationFrame(request);
    request = null;
    const first = shown;
    let start;
    const tick = (now) => {
      start ??= now;
      const due = (first + Math.floor(((now - start) / 1000) * film.fps + 0.25)) % count;
      if (due !== shown) show((shown = due));
      request = requestAnimationFrame(tick);
    };
    if (playing) request = requestAnimationFrame(tick);
  }

  figure.tabIndex = 0;
  figure.addEventListener("click", () => run(request === null));
  figure.addEventListener("keydown", (event) => {
    if (event.key !== " ") return;
    event.preventDefault();
    run(request === null);
  });
  calm.addEventListener("change", () => run(!calm.matches));
  run(!calm.matches);
}
