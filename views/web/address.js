/* Keeps the reader's place in the page's URL, so that Reload, Back and a pasted link return to it.
 *
 * The URL ends in #SECTION&KEY=VALUE&... Each part of the page has two methods: save() returns its
 * keys, without those that have their default, and restore(values) takes all the keys of a URL. The
 * values may have been typed by anyone, so restore() checks them. */
/* global byId, element */
/* exported Address, OpenItems, linkTo */

const SAVE_DELAY_MS = 350; /* Safari allows 100 changes of the history in 30 s */

function makeHash(section, values) {
	const pairs = Object.entries(values)
		.filter(([, value]) => value !== undefined && value !== false && String(value) !== "")
		.map(([key, value]) => `&${key}=${encodeURIComponent(value).replace(/%2C/g, ",")}`);
	return `#${section}${pairs.join("")}`;
}

function parseHash(hash) {
	const [section, ...pairs] = hash.slice(1).split("&");
	return [section, Object.fromEntries(new URLSearchParams(pairs.join("&")))];
}

/* A link to another view. The timeline and the profile start afresh there, with only `values`. */
function linkTo(section, values, ...children) {
	return element("a", {href: makeHash(section, values)}, ...children);
}

/* The numbers in a value such as "3,17". */
function readNumbers(value) {
	return value ? value.split(",").map(Number).filter(Number.isFinite) : [];
}

/* A part whose items are each `open` or not. They count from 1, and the first starts open. */
class OpenItems {
	constructor(key, items) {
		Object.assign(this, {key, items});
	}

	save() {
		const open = this.items.flatMap((item, rank) => item.open ? [rank + 1] : []).join();
		return {[this.key]: this.items.length > 0 && open !== "1" && (open || "none")};
	}

	restore(values) {
		const open = readNumbers(values[this.key] || "1");
		this.items.forEach((item, rank) => item.open = open.includes(rank + 1));
	}
}

class Address {
	/* A link resets the parts in `explored`, and leaves those in `lasting` as they are. */
	constructor(explored, lasting) {
		Object.assign(this, {explored, lasting});
		history.scrollRestoration = "manual";
		this.restore();
		addEventListener("popstate", () => this.restore());
		addEventListener("click", event => this.follow(event));
		for (const type of ["click", "input", "keydown", "pointerup", "wheel", "scroll"])
			addEventListener(type, () => this.saveSoon(), {capture: true, passive: true});
	}

	static valuesOf(parts) {
		return Object.assign({}, ...parts.map(part => part.save()));
	}

	/* The one that the reader went to, while its top is in view; else the one under the bar. */
	get section() {
		const bar = document.querySelector("nav").offsetHeight;
		const top = section => section.getBoundingClientRect().top;
		const sections = [...document.querySelectorAll("section:not([hidden])")];
		const chosen = sections.find(section => section.id === parseHash(location.hash)[0]);
		if (chosen && top(chosen) >= bar - 1 && top(chosen) < innerHeight - bar &&
			scrollY + innerHeight >= document.documentElement.scrollHeight - 1)
			return chosen.id;
		const passed = sections.filter(section => top(section) < bar + innerHeight / 8);
		return scrollY && passed.length ? passed.pop().id : "";
	}

	save() {
		clearTimeout(this.timer);
		const values = Address.valuesOf([...this.explored, ...this.lasting]);
		history.replaceState({scrollY}, "", makeHash(this.section, values));
	}

	saveSoon() {
		clearTimeout(this.timer);
		this.timer = setTimeout(() => this.save(), SAVE_DELAY_MS);
	}

	/* A link that has no keys, such as those of the bar, only scrolls. */
	follow(event) {
		const link = event.target.closest("a[href^='#']");
		if (!link || event.ctrlKey || event.metaKey || event.shiftKey)
			return;
		event.preventDefault();
		this.save();
		const [section, values] = parseHash(link.hash);
		const kept = [...Object.keys(values).length ? [] : this.explored, ...this.lasting];
		history.pushState(null, "", makeHash(section, {...Address.valuesOf(kept), ...values}));
		this.restore();
		byId(section).focus({preventScroll: true});
	}

	restore() {
		clearTimeout(this.timer);
		const [id, values] = parseHash(location.hash);
		for (const part of [...this.lasting, ...this.explored])
			part.restore(values);
		const section = id && byId(id);
		if (history.state)
			scrollTo(0, history.state.scrollY);
		else if (section)
			section.scrollIntoView();
		else
			scrollTo(0, 0);
	}
}
