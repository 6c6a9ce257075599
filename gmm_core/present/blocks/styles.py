"""The style sheets of the blocks that pages and reports share, and of the report around them."""

# Blocks take their text colour from around them, so the dashboard can show them too, in light and dark.
BLOCK_STYLE = """
.blocks { overflow-wrap: break-word; }
.blocks .quiet { opacity: 0.72; font-size: 0.87em; }
.blocks .wide { overflow-x: auto; margin: 12px 0; }
.blocks table { border-collapse: collapse; width: 100%; font-size: 0.9em; font-variant-numeric: tabular-nums; }
.blocks :is(th, td) { text-align: left; vertical-align: top; padding: 5px 14px 5px 0; border-bottom: 1px solid #8883; }
.blocks th { opacity: 0.72; font-weight: 600; vertical-align: bottom; }
.blocks .tiles { display: flex; flex-wrap: wrap; gap: 6px 26px; margin: 10px 0; }
.blocks .tile { min-width: 0; }
.blocks .tile b { display: block; font-size: 1.7em; line-height: 1.15; }
.blocks .card { border-top: 6px solid; padding-top: 10px; line-height: 1.3; overflow-wrap: anywhere; }
.blocks .card h3 { font-size: 1.15em; font-weight: 600; line-height: 1.25; min-height: 2.5em; margin: 0; padding: 0; }
.blocks .card .tiles { gap: 6px 12px; }
.blocks .card .tile { flex: 1 1 5.5em; }
.blocks .card table { font-size: 0.87em; }
.blocks .card p { margin: 8px 0 0; }
.blocks .card :is(th, td) { padding: 4px 0; }
.blocks .card :is(th, td) + * { text-align: right; white-space: nowrap; padding-left: 8px; }
.blocks .card td:nth-child(2) { font-weight: 600; }

.blocks .drawn { container-type: inline-size; line-height: 1.25; overflow-wrap: anywhere; }
.blocks .heading { font-weight: 600; margin: 0 0 4px; }
.blocks .key { display: flex; flex-wrap: wrap; gap: 3px 18px; font-size: 0.87em; margin: 4px 0; }
.blocks .mark { display: inline-block; width: 0.85em; height: 0.85em; margin-right: 0.4em; vertical-align: -0.08em;
  background: currentColor; }
.blocks .mark.circle { border-radius: 50%; }
.blocks .mark.ring { border: 2px solid; border-radius: 50%; background: none; box-sizing: border-box; }
.blocks .mark.triangle-up { clip-path: polygon(50% 0, 100% 100%, 0 100%); }
.blocks .mark.triangle-down { clip-path: polygon(0 0, 100% 0, 50% 100%); }
.blocks .mark.triangle-right { clip-path: polygon(0 0, 100% 50%, 0 100%); }
.blocks .mark.diamond { clip-path: polygon(50% 0, 100% 50%, 50% 100%, 0 50%); }
.blocks .mark.cross { clip-path: polygon(33% 0, 67% 0, 67% 33%, 100% 33%, 100% 67%, 67% 67%, 67% 100%, 33% 100%,
  33% 67%, 0 67%, 0 33%, 33% 33%); }

.blocks .drawn table { table-layout: fixed; margin: 0; }
.blocks .drawn :is(th, td) { border: 0; vertical-align: middle; opacity: 1; }
.blocks .drawn thead th { vertical-align: bottom; }
.blocks .drawn tbody th { font-weight: 400; }
.blocks .bars table { font-size: 0.95em; }
.blocks .bars :is(th, td) { padding: 5px 12px 5px 0; }
.blocks .bars thead th:first-child { width: 30%; }
.blocks .bars thead small { display: block; font-size: 0.9em; font-weight: 400; opacity: 0.72; }
.blocks .track { position: relative; display: block; height: 22px; }
.blocks .track > * { position: absolute; top: 0; bottom: 0; }
.blocks .track i { border-radius: 3px; min-width: 1px; }
.blocks .track u { border-left: 1px dashed #8A94A0; top: -5px; bottom: -5px; }
.blocks .track b { padding-left: 6px; line-height: 22px; white-space: nowrap; font-weight: 600; }
@container (max-width: 560px) {
  .blocks .bars :is(table, thead, tbody) { display: block; }
  .blocks .bars tr { display: flex; flex-wrap: wrap; align-items: end; }
  .blocks .bars tr > * { flex: 1 1 0; min-width: 0; padding: 0 6px 4px 0; }
  .blocks .bars tbody th { flex-basis: 100%; padding-top: 6px; }
  .blocks .bars thead th:first-child { display: none; }
}

.blocks .heat table { border-collapse: separate; border-spacing: 3px; }
.blocks .heat thead th { text-align: center; padding: 2px; font-size: 0.93em; }
.blocks .heat thead th:first-child { width: 170px; }
.blocks .heat tbody th { padding: 2px 8px 2px 0; }
.blocks .heat td { text-align: center; padding: 6px 2px; border-radius: 3px; color: #1F2430; white-space: nowrap; }
.blocks .heat td.matched { box-shadow: inset 0 0 0 2.5px #3F73C4; }
.blocks .heat td small { display: none; font-size: 0.85em; }
"""

# For a shaded table with too many columns for its room: the headings become a key, and each line's cells wrap.
WRAPPED_HEAT = """
@container (max-width: {room}px) {{
  .blocks .{kind} :is(table, thead, tbody) {{ display: block; }}
  .blocks .{kind} thead tr {{ display: flex; flex-wrap: wrap; gap: 0 14px; }}
  .blocks .{kind} thead th {{ text-align: left; padding: 1px 0; }}
  .blocks .{kind} thead th:first-child, .blocks .{kind} thead th.plain {{ display: none; }}
  .blocks .{kind} tbody tr {{ display: grid; gap: 3px;
    grid-template-columns: repeat(auto-fit, minmax(max({cell}px, 100% / {count} - 3px), 1fr)); }}
  .blocks .{kind} tbody th {{ grid-column: 1 / -1; padding-top: 10px; }}
  .blocks .{kind} td {{ padding: 3px 2px; }}
  .blocks .{kind} td small {{ display: block; }}
}}
"""

REPORT_STYLE = """
:root { color-scheme: light; }
* { box-sizing: border-box; print-color-adjust: exact; }
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2430; max-width: 980px; margin: 0 auto; padding: 40px 28px; }
h1 { font-size: 2em; line-height: 1.2; margin: 0; }
h2 { font-size: 1.35em; margin: 36px 0 12px; padding-bottom: 6px; border-bottom: 1px solid #8885; break-after: avoid; }
.lead { font-size: 1.3em; line-height: 1.4; }
figcaption, dt, footer { color: #5b6272; font-size: 0.87em; }
figure { margin: 18px 0; }
figure img { max-width: 100%; }
figcaption { margin-top: 4px; break-before: avoid; }
figure:has(img), tr, dl, .card, .tile { break-inside: avoid; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(18em, 100%), 1fr)); gap: 28px; }
.cards > :only-child { max-width: 460px; }
ul { padding-left: 20px; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 4px 20px; align-items: baseline; }
dd { margin: 0; }
footer { margin-top: 24px; break-before: avoid; }
@media (min-width: 681px) { figure img { width: 100%; } }
@media (min-width: 641px) { .cards:has(> :nth-child(4):last-child) { grid-template-columns: 1fr 1fr; } }
@media (max-width: 640px) { body { padding: 24px 16px; } h1 { font-size: 1.6em; } .lead { font-size: 1.15em; } }
@media (max-width: 640px) { .blocks .card h3 { min-height: 0; } }
@page { margin: 15mm; }
@media print { body { padding: 0; font-size: 12px; } .blocks .wide { overflow: visible; } }
@media screen { .blocks .wide td.sentence:not(.card *) { min-width: 26ch; } }
@media print { .blocks .wide :is(th, td) { padding-right: 8px; } .long { overflow-wrap: anywhere; } }
"""
