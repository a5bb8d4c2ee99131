/* What if: the curve of more CPUs, and a gain curve for each top function. */
/* global byId, element, duration, count, shellCommand, linkTo, readNumbers, roundTop, Chart */
/* exported Predictions */

function scalingChart({points, span_ns: span, serial_ns: serial, recorded_cpus: recorded}) {
	const x = cpus => Math.log2(cpus) / Math.log2(points[points.length - 1].cpus);
	const speedupTo = ns => points[0].predicted_ns / Math.max(ns, 1);
	const speedup = point => speedupTo(point.predicted_ns);
	const doubt = ({predicted_ns: ns, predicted_high_ns: high}) =>
		duration(high) === duration(ns) ? [] : [`Up to ${duration(high)} if the guesses are wrong`];
	return {
		title: "More CPUs",
		note: `Speed-up; ${duration(serial)} of ${duration(span)} is serial`,
		axis: points.some(point => point.extrapolated) ? "CPUs (dashed: more threads)" : "CPUs",
		top: roundTop(Math.max(1, ...points.map(speedup))),
		unit: "\u00d7",
		ticks: points.filter(({cpus}) => Number.isInteger(Math.log2(cpus)))
			.map(({cpus}) => ({x: x(cpus), label: `${cpus}`})),
		points: points.map(point => ({
			x: x(point.cpus),
			y: speedup(point),
			range: [point.predicted_ns, point.predicted_high_ns].map(speedupTo),
			guessed: point.extrapolated,
			ns: point.predicted_ns,
			usual: point.cpus > recorded,
			lines: [
				`On ${count(point.cpus, "CPU")}: ${duration(point.predicted_ns)}`,
				`${speedup(point).toFixed(2)} times as fast as on one`,
				...doubt(point),
				...point.extrapolated ? ["Extrapolated: the program would need more threads"] : [],
			],
		})),
	};
}

const gainOf = (curve, point) => curve.replayed_ns - point.predicted_ns;
const percentGained = (curve, point) => 100 * gainOf(curve, point) / Math.max(curve.replayed_ns, 1);

function gainChart(curve, top) {
	const factorOf = ({removed}) => Number((1 / (1 - removed)).toFixed(2));
	const factor = point => point.removed < 1 ? `${factorOf(point)}\u00d7` : "\u221e";
	const best = gainOf(curve, curve.points[curve.points.length - 1]);
	return {
		title: linkTo("profile", {function: curve.name}, curve.short),
		name: curve.name,
		note: `${best > 0 ? `Saves up to ${duration(best)}` : "Saves nothing"}` +
			(curve.place && ` \u00b7 ${curve.place}`),
		axis: "Wall time saved, by the function's speed-up",
		top,
		unit: "%",
		ticks: [{removed: 0}, ...curve.points]
			.map(point => ({x: point.removed, label: factor(point)})),
		points: [{x: 0, y: 0}, ...curve.points.map(point => ({
			x: point.removed,
			y: Math.max(percentGained(curve, point), 0),
			range: [point.low_ns, point.high_ns]
				.map(ns => percentGained(curve, {predicted_ns: ns})),
			ns: point.predicted_ns,
			usual: point.removed === 0.5,
			command: shellCommand("what-if", "--speedup",
				`${curve.name}=${point.removed < 1 ? factorOf(point) : "inf"}`),
			lines: [
				`${point.removed < 1 ? `${factor(point)} faster` : "In no time"}: ` +
					`the run takes ${duration(point.predicted_ns)}`,
				`Saves ${duration(gainOf(curve, point))} ` +
					`(${percentGained(curve, point).toFixed(1)}%)`,
				`Likely between ${duration(point.low_ns)} and ${duration(point.high_ns)}`,
			],
		}))],
	};
}

class Predictions {
	/* The gain curves share one scale, so that they can be compared by eye. */
	constructor(data) {
		const gains = data.gains
			.flatMap(curve => curve.points.map(point => percentGained(curve, point)));
		const top = roundTop(Math.max(1, ...gains));
		const charts = data.gains.map(curve => gainChart(curve, top));
		if (data.scaling)
			charts.unshift(scalingChart(data.scaling));
		this.charts = charts.map(chart => new Chart(chart));
		byId("charts").append(...this.charts.map(chart => chart.node));
		if (data.curves_left_out) {
			byId("charts").after(element("p", {class: "hint"}, "This run is so large that curves " +
				"were left out. Export with --all-curves to take the time to replay them."));
		}
		if (data.refusal)
			byId("charts").before(element("p", {}, data.refusal));
	}

	save() {
		const moved = this.charts.some(chart => chart.index !== chart.usual);
		return {points: moved && this.charts.map(chart => chart.index)};
	}

	restore(values) {
		const points = readNumbers(values.points);
		this.charts.forEach((chart, i) => chart.choose(points[i] ?? chart.usual));
	}
}
