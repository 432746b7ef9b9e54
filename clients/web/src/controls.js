// The keyboard, gamepads and the pad on a touch screen, as the console's two controllers.

// In the order of the controller's bits. `pad` numbers are those of the standard gamepad mapping.
const BUTTONS = [
  { name: "a", keys: ["KeyX", "KeyK", "Space"], pad: [1, 0] },
  { name: "b", keys: ["KeyZ", "KeyJ"], pad: [2, 3] },
  { name: "select", keys: ["ShiftLeft", "ShiftRight"], pad: [8] },
  { name: "start", keys: ["Enter"], pad: [9] },
  { name: "up", keys: ["ArrowUp", "KeyW"], pad: [12], axis: 1, sign: -1 },
  { name: "down", keys: ["ArrowDown", "KeyS"], pad: [13], axis: 1, sign: 1 },
  { name: "left", keys: ["ArrowLeft", "KeyA"], pad: [14], axis: 0, sign: -1 },
  { name: "right", keys: ["ArrowRight", "KeyD"], pad: [15], axis: 0, sign: 1 },
];

/** @param {Gamepad | undefined} gamepad */
function readGamepad(gamepad) {
  return BUTTONS.map(
    ({ pad, axis = 0, sign = 0 }) =>
      pad.some((index) => gamepad?.buttons[index]?.pressed) ||
      (gamepad?.axes[axis] ?? 0) * sign > 0.5,
  );
}

export class Controls {
  /** Keys and names of buttons. @type {Set<string>} */
  #held = new Set();
  /** So that a press shorter than a frame still counts. @type {Set<string>} */
  #tapped = new Set();

  /**
   * @param {HTMLElement} screen Takes the keys while it has the focus.
   * @param {HTMLElement} pad
   */
  constructor(screen, pad) {
    screen.onkeydown = (event) => {
      const isOurs = BUTTONS.some(({ keys }) => keys.includes(event.code));
      if (!isOurs || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#press(event.code);
    };
    screen.onkeyup = (event) => this.#held.delete(event.code);
    screen.onblur = () => BUTTONS.forEach(({ keys }) => keys.map((key) => this.#held.delete(key)));
    pad.oncontextmenu = (event) => event.preventDefault();
    for (const button of pad.querySelectorAll("button")) {
      const name = button.dataset.button ?? "";
      button.onpointerdown = () => this.#press(name);
      button.onpointerup = button.onpointerleave = () => this.#held.delete(name);
    }
  }

  /** @param {string} source */
  #press(source) {
    this.#held.add(source);
    this.#tapped.add(source);
  }

  /** Whether each button of each controller is down, for one frame. */
  read() {
    // Browsers offer no gamepads to a page on plain HTTP.
    const gamepads = (navigator.getGamepads?.() ?? []).filter((gamepad) => gamepad !== null);
    const first = readGamepad(gamepads[0]).map((isDown, bit) => {
      const sources = [BUTTONS[bit].name, ...BUTTONS[bit].keys];
      return isDown || sources.some((one) => this.#held.has(one) || this.#tapped.has(one));
    });
    this.#tapped.clear();
    return [first, readGamepad(gamepads[1])];
  }
}
