// The keyboard.
"use strict";

const CONTROL_KEYS = {
  select: [" ", "Enter", "ArrowUp", "ArrowDown"],
  "button, summary, [type=checkbox]": [" ", "Enter"],
};

/**
 * A letter is the same in either case, and on a keyboard of another alphabet it goes by its place.
 * @param {KeyboardEvent} event
 */
function keyName({ key, code, shiftKey }) {
  if (key.length > 1) return shiftKey && key.startsWith("Arrow") ? `Shift+${key}` : key;
  const isForeign = key > "~" && code.startsWith("Key");
  return (isForeign ? code.slice(3) : key).toLowerCase();
}

/**
 * A control keeps the keys that work it, but only when Tab led to it. After a click, every key is a
 * shortcut again.
 * @param {Record<string, () => void>} shortcuts by `keyName`
 */
function listenToKeys(shortcuts) {
  let tabbed = false;
  addEventListener("pointerdown", () => (tabbed = false), { capture: true });
  addEventListener("keydown", (event) => {
    tabbed ||= event.key === "Tab";
    const { target } = event;
    const control = target instanceof HTMLElement ? target : document.body;
    const isOwned = Object.entries(CONTROL_KEYS).some(
      ([selector, keys]) => control.matches(selector) && keys.includes(event.key),
    );
    const action = shortcuts[keyName(event)];
    if (!action || (tabbed && isOwned) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // Some browsers work a control when the key comes up, whatever was prevented.
    if (!tabbed) control.blur();
    action();
  });
}
