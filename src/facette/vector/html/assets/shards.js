// Says which figure and pose are on. All movement is CSS's.
const main = document.querySelector("main");
const part = (selector) => main.querySelector(selector);
const buttons = [...part("nav").children];
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const milliseconds = (name) => 1000 * parseFloat(getComputedStyle(main).getPropertyValue(name));
const interval = 1000 * main.dataset.interval;

let figure = 0;
let morphs = 0;
let paused = false;
let timers = [];

const after = (delay, action) => timers.push(setTimeout(action, delay));

function cancel() {
  timers.forEach(clearTimeout);
  timers = [];
}

function caption() {
  const name = buttons[figure].title;
  part("h2").textContent = name;
  part(".shards").setAttribute("aria-label", name);
  part(".number").textContent = String(figure + 1).padStart(2, "0");
  buttons.forEach((button, index) => button.setAttribute("aria-current", index === figure));
  main.classList.remove("leaving");
}

function sway() {
  // More poses take quicker turns, so that a round of them lasts about as long.
  const poses = Number(buttons[figure].dataset.poses);
  main.style.setProperty("--sway", `${Math.min(2.6, 5.2 / poses)}s`);
  main.dataset.pose = (Number(main.dataset.pose) + 1) % poses;
  after(milliseconds("--sway"), sway);
}

function rest() {
  cancel();
  caption();
  main.classList.remove("morphing", "backwards");
  if (paused) return;
  main.classList.add("glinting");
  if (!calm.matches) sway();
  if (interval && buttons.length > 1) after(interval, () => show(figure + 1));
}

function show(index) {
  const next = (index + buttons.length) % buttons.length;
  if (next === figure) return;
  cancel();
  main.classList.toggle("backwards", index < figure);
  main.classList.remove("glinting");
  main.classList.add("morphing", "leaving");
  main.style.setProperty("--morphs", ++morphs);
  main.dataset.figure = figure = next;
  main.dataset.pose = 0;
  const length = calm.matches ? 0 : milliseconds("--flight") + milliseconds("--stagger");
  after(length / 2, caption);
  after(length * 1.05, rest);
}

function pause(state) {
  paused = state;
  part(".pause").setAttribute("aria-pressed", paused);
  if (!main.classList.contains("morphing")) rest();
}

buttons.forEach((button, index) => (button.onclick = () => show(index)));
part(".previous").onclick = () => show(figure - 1);
part(".next").onclick = () => show(figure + 1);
part(".pause").onclick = () => pause(!paused);
calm.onchange = () => pause(calm.matches);
onkeydown = (event) => {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (step && !event.altKey && !event.metaKey) show(figure + step);
};
// A click or a swipe to the left goes on, and a swipe to the right goes back.
part(".stage").onpointerdown = (down) => {
  part(".stage").onpointerup = (up) => {
    if (down.button === 0) show(figure + (up.clientX > down.clientX + 40 ? -1 : 1));
  };
};

main.classList.toggle("alone", buttons.length === 1);
main.getBoundingClientRect(); // styles the first pose, or there is nothing to sway from
pause(calm.matches);
