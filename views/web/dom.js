/* Making elements, and wording numbers.
 * The recorded program's text enters the page only as text nodes, never as markup. */
/* exported byId, element, duration, share, count, meter, costCell, table, addTip, showTip, hideTip,
   clamp, dispatchKey, moveFocus, placeOf, shellCommand */

const byId = id => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/* An attribute that is false or undefined is left out, and so is such a child.
 * A tag that starts with "svg:" makes an SVG element. */
function element(tag, attributes = {}, ...children) {
	const node = tag.startsWith("svg:") ?
		document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4)) :
		document.createElement(tag);
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function")
			node.addEventListener(name, value);
		else if (value !== false && value !== undefined)
			node.setAttribute(name, value);
	}
	for (const child of children.flat(Infinity)) {
		if (child)
			node.append(child);
	}
	return node;
}

/* Three digits, or as many as it takes to tell times `step` apart. */
function duration(ns, step = 0) {
	const units = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"], [1, "ns"]];
	const [size, unit] = units.find(([least]) => Math.abs(ns) >= least * 0.9995) || units[3];
	const scaled = Math.abs(ns / size);
	let decimals = size === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
	if (step)
		decimals = clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, 9);
	return ns ? `${(ns / size).toFixed(decimals)} ${unit}` : "0";
}

const share = (part, whole) => whole ? `${(100 * part / whole).toFixed(1)}%` : "\u2013";
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function placeOf({file, line}) {
	return file ? `${file.split("/").pop()}${line ? `:${line}` : ""}` : "";
}

/* A command of wallprof's, quoted so that a shell reads each word back as it is. */
function shellCommand(...words) {
	const quote = word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;
	return ["wallprof", ...words].map(quote).join(" ");
}

/* Gives `node` a background bar. */
function meter(node, part, whole) {
	node.classList.add("meter");
	node.style.setProperty("--share", `${whole ? 100 * part / whole : 0}%`);
	return node;
}

function costCell(ns, whole, classes = "number") {
	const cell = element("td", {class: classes, "data-ns": ns},
		ns && [duration(ns), " ", element("span", {class: "muted"}, share(ns, whole))]);
	return meter(cell, ns, whole);
}

/* A heading is a `th`, or its text and class. */
function table(attributes, headings, rows) {
	const cells = headings.map(heading => Array.isArray(heading) ?
		element("th", {scope: "col", class: heading[1]}, heading[0]) : heading);
	return element("table", attributes,
		element("thead", {}, element("tr", {}, cells)), element("tbody", {}, rows));
}

function showTip(x, y, lines) {
	const tip = byId("tip");
	tip.replaceChildren(...lines.filter(Boolean).map(line => element("div", {}, line)));
	tip.hidden = false;
	tip.style.left = tip.style.top = "0";
	const {width, height} = tip.getBoundingClientRect();
	tip.style.left = `${clamp(x + 14, 0, document.documentElement.clientWidth - width - 4)}px`;
	tip.style.top = `${y + 18 + height > innerHeight ? y - height - 24 : y + 18}px`;
}

function hideTip() {
	byId("tip").hidden = true;
}

/* Shows what `lines` returns while the pointer or the keyboard is on `node`. */
function addTip(node, lines) {
	node.addEventListener("pointermove", event => showTip(event.clientX, event.clientY, lines()));
	node.addEventListener("focus", () => {
		const box = node.getBoundingClientRect();
		if (node.matches(":focus-visible"))
			showTip(box.left, box.bottom - 14, lines());
	});
	node.addEventListener("pointerleave", hideTip);
	node.addEventListener("blur", hideTip);
	return node;
}

/* Runs the action for a key, if there is one and the key is not one of the browser's shortcuts. */
function dispatchKey(event, actions) {
	const shortcut = event.metaKey || event.ctrlKey !== event.altKey;
	if (shortcut || !Object.keys(actions).includes(event.key))
		return;
	event.preventDefault();
	actions[event.key]();
}

/* A group of many items is one stop for the Tab key: the item that last had the focus. */
function moveFocus(group, item) {
	group.querySelector("[tabindex='0']").tabIndex = -1;
	item.tabIndex = 0;
	item.focus();
}
