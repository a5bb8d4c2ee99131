/* A curve of predictions, with a slider that chooses the point whose figures stand below it. */
/* global element, clamp */
/* exported Chart, roundTop */

const PLOT = {left: 40, right: 288, top: 12, bottom: 138, width: 300, height: 176};

/* A round number at or above `value` that divides in four. */
function roundTop(value) {
	const decade = 10 ** Math.floor(Math.log10(value / 4));
	return 4 * decade * [1, 1.5, 2, 2.5, 3, 4, 5, 10].find(digit => 4 * digit * decade >= value);
}

/* Returns the SVG element, with a circle for each point that has `lines`. */
function drawChart(chart) {
	const {left, right, top, bottom, width, height} = PLOT;
	const x = part => left + part * (right - left);
	const y = value => bottom - value / chart.top * (bottom - top);
	const text = (atX, atY, anchor, words) =>
		element("svg:text", {x: atX, y: atY, "text-anchor": anchor}, words);
	const line = (kind, points) => element("svg:polyline",
		{class: kind, points: points.map(point => `${x(point.x)},${y(point.y)}`).join(" ")});
	const grid = [0, 1, 2, 3, 4].map(step => chart.top * step / 4).flatMap(value => [
		line("grid", [{x: 0, y: value}, {x: 1, y: value}]),
		text(left - 7, y(value) + 4, "end", `${Number(value.toPrecision(3))}${chart.unit}`),
	]);
	const known = chart.points.filter(point => !point.guessed);
	const guessed = chart.points.slice(Math.max(known.length - 1, 0));
	const ranges = chart.points.filter(point => point.range).map(point =>
		line("range", point.range.map(end => ({x: point.x, y: clamp(end, 0, chart.top)}))));
	const dot = point => element("svg:circle", {
		cx: x(point.x),
		cy: y(point.y),
		r: 4,
		class: point.guessed && "guessed",
		"data-ns": point.ns,
	});
	return element("svg:svg", {viewBox: `0 0 ${width} ${height}`, "aria-hidden": true},
		grid, chart.ticks.map(tick => text(x(tick.x), bottom + 17, "middle", tick.label)),
		text(x(0.5), height - 4, "middle", chart.axis),
		ranges, line("bound", guessed), line("curve", known),
		chart.points.filter(point => point.lines).map(dot));
}

class Chart {
	/* `chart` has a `title`, a `note`, an `axis` title, the `top` of its scale and a `unit`,
	 * `ticks` that are {x, label}, and `points` that are {x, y, range, guessed, ns, lines, command,
	 * usual}. Each x is from 0 to 1. Points with `lines` can be chosen, the `usual` one first. */
	constructor(chart) {
		this.points = chart.points.filter(point => point.lines);
		this.usual = Math.max(this.points.findIndex(point => point.usual), 0);
		this.svg = drawChart(chart);
		this.svg.addEventListener("click", event => this.chooseNear(event.clientX));
		this.slider = element("input", {
			type: "range",
			max: this.points.length - 1,
			"aria-label": `${chart.name || chart.title}: ${chart.axis}`,
			input: () => this.choose(this.index),
		});
		/* The slider starts under the first point. */
		const {left, right, width} = PLOT;
		const start = 100 * (left + this.points[0].x * (right - left)) / width;
		this.slider.style.setProperty("--start", `${start}%`);
		this.output = element("output");
		this.node = element("figure", {},
			element("figcaption", {}, element("strong", {title: chart.name}, chart.title),
				element("span", {class: "muted", title: chart.note}, chart.note)),
			this.svg, this.slider, this.output);
	}

	get index() {
		return Number(this.slider.value);
	}

	choose(index) {
		this.slider.value = index;
		const {lines: [first, ...rest], command, ns} = this.points[this.index];
		this.slider.setAttribute("aria-valuetext", first);
		this.svg.querySelectorAll("circle")
			.forEach((dot, i) => dot.classList.toggle("chosen", i === this.index));
		this.output.dataset.ns = ns;
		this.output.replaceChildren(element("strong", {}, first),
			...rest.map(line => element("span", {}, line)), element("code", {}, command));
	}

	chooseNear(clientX) {
		const distances = [...this.svg.querySelectorAll("circle")]
			.map(dot => dot.getBoundingClientRect())
			.map(box => Math.abs(box.left + box.width / 2 - clientX));
		this.choose(distances.indexOf(Math.min(...distances)));
	}
}
