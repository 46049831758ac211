// Builds small pieces of a page from data: sentences, tables and a <select>'s options. All text stays text.

export const counted = (count, thing, things = `${thing}s`) => `${count.toLocaleString()} ${count === 1 ? thing : things}`;

/** Makes an element with these properties, and these children or pieces of text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const notice = (tone, text) => element("p", { className: `notice ${tone}` }, text);

/** Makes a table that scrolls by itself if it is long or wide. A cell is text or an element. */
export function listing(label, headings, rows) {
  const rowOf = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell ?? "")));
  const head = element("thead", {}, rowOf("th", headings));
  const body = element("tbody", {}, ...rows.map((cells) => rowOf("td", cells)));
  return element("div", { className: "listing", tabIndex: 0 }, element("table", { ariaLabel: label }, head, body));
}

/** Gives a <select> these `[value, text]` options. Its choice stays if it can, and is otherwise `preferred`. */
export function setOptions(select, options, preferred) {
  if (!hasChanged(select, options)) return;
  const chosen = [select.value, preferred].find((value) => options.some(([offered]) => offered === value));
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value, false, value === chosen)));
}

const shownIn = new WeakMap();

/** Tells whether `data` is new to `part`. Drawing only then keeps the reader's focus, selection and scrolling. */
export function hasChanged(part, data) {
  const [before, now] = [shownIn.get(part), JSON.stringify(data)];
  shownIn.set(part, now);
  return before !== now;
}

/** Makes `items` the last children of `list`, in order, and moves none that is in its place. */
export function arrange(list, items, old = list.children) {
  for (const item of [...old]) if (!items.includes(item)) item.remove();
  items.reduceRight((next, item) => {
    if (item.parentNode !== list || item.nextElementSibling !== next) list.insertBefore(item, next);
    return item;
  }, null);
}
