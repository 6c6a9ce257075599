"""Generated files in the shapes that survey tools, banks, shops, loggers and statistics offices export."""

import csv
import io
import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np

N = 60
CASES = {}


@dataclass
class Found:
    content: bytes
    values: dict  # a measure's numbers, or a role, by the column's name
    rows: int = N
    left_out: tuple = ()
    questions: dict = field(default_factory=dict)


def case(make):
    CASES[make.__name__] = make
    return make


def text(rows, sep=",", top="", tail="", encoding="utf-8", quoting=csv.QUOTE_MINIMAL):
    out = io.StringIO()
    csv.writer(out, delimiter=sep, quoting=quoting).writerows(rows)
    return (top + out.getvalue() + tail).encode(encoding)


def days(form, step=timedelta(days=1)):
    return [(datetime(2024, 1, 3, 9, 15) + i * step).strftime(form) for i in range(N)]


def comma(values, form="{:,.2f}"):
    return [form.format(v).translate(str.maketrans(",.", ".,")) for v in values]


def money(rng, low=3, high=2500):
    return rng.uniform(low, high, N).round(2)


def table(names, *columns):
    return [names, *zip(*columns, strict=True)]


AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def _qualtrics(rng, answers, codes=True):
    names = ["StartDate", "Status", "Progress", "Duration (in seconds)", "Finished", "ResponseId", "Q1", "Q2_1", "Q2_2"]
    asked = ["Start Date", "Response Type", "Progress", "Duration (in seconds)", "Finished", "Response ID"]
    asked += ["How old are you?", "Rate us,\nplease - Speed", "Rate us,\nplease - Price"]
    age = rng.integers(18, 80, N)
    own = [days("%Y-%m-%d %H:%M:%S"), ["IP Address"] * N, rng.choice([100, 100, 45, 80, 12, 60], N)]
    own += [
        rng.integers(60, 900, N),
        rng.choice(["True", "False"], N),
        [f"R_{v:x}" for v in rng.integers(1e15, size=N)],
    ]
    rows = table(names, *own, age, rng.choice(answers, N), rng.choice(answers, N))
    rows[1:1] = [asked, [json.dumps({"ImportId": name}, separators=",:") for name in names]] if codes else [asked]
    return rows, {"Q1": age}


@case
def three_header_rows_in_utf_16(rng):
    rows, values = _qualtrics(rng, AGREE)
    return Found(
        text(rows, "\t", encoding="utf-16"),
        values | {"Q2_1": "category"},
        left_out=("Progress", "Duration (in seconds)", "Finished"),
        questions={"Q2_2": "Rate us, please - Price"},
    )


@case
def names_over_questions(rng):
    rows, values = _qualtrics(rng, [1, 2, 3, 4, 5, 6, 7], codes=False)
    return Found(text(rows), values, questions={"Q1": "How old are you?"})


@case
def names_over_questions_in_words_only(rng):
    rows = table(["Q1", "Q2", "Q3"], *rng.choice(AGREE, (3, N)))
    rows.insert(1, ["The staff are kind", "The rooms are clean", "I would come back"])
    return Found(text(rows), {"Q1": "category"}, questions={"Q2": "The rooms are clean"})


def _parts(rng, answers):
    top = ["Respondent ID", "Collector ID", "End Date", "Your age", "How was it?", "", "", "Which do you own?", ""]
    age, ticks = rng.integers(18, 80, N), [rng.choice([name, ""], N) for name in ("Car", "Bicycle")]
    own = [rng.integers(1e11, 2e11, N), [4501] * N, days("%m/%d/%Y %I:%M:%S %p")]
    rows = table(top, *own, age, *rng.choice(answers, (3, N)), *ticks)
    rows.insert(1, ["", "", "", "Open-Ended Response", "Food", "Music", "Queues", "Car", "Bicycle"])
    return rows, {"Your age": age, "Which do you own? Bicycle": "category", "Respondent ID": "id"}


@case
def questions_over_their_parts_in_numbers(rng):
    rows, values = _parts(rng, [1, 2, 3, 4, 5])
    return Found(text(rows), values | {"How was it? Food": "measure", "How was it? Queues": "measure"})


@case
def questions_over_their_parts_in_words(rng):
    rows, values = _parts(rng, AGREE)
    return Found(text(rows), values | {"How was it? Music": "category"})


@case
def questions_over_their_parts_and_nothing_else(rng):
    rows = table(["How was it?", "", "", "Would you return?"], *rng.choice(AGREE, (3, N)), rng.choice(["Yes", "No"], N))
    rows.insert(1, ["Food", "Music", "Queues", "Response"])
    return Found(text(rows), {"How was it? Food": "category", "Would you return?": "category"})


@case
def one_question_over_many_parts(rng):
    rows = table(["Respondent ID", "Rate these", *[""] * 7], rng.integers(1e11, 2e11, N), *rng.integers(1, 8, (8, N)))
    rows.insert(1, ["", *(f"Item {letter}" for letter in "ABCDEFGH")])
    return Found(text(rows), {"Respondent ID": "id", "Rate these Item H": "measure"})


@case
def a_form_with_zoned_stamps_and_long_answers(rng):
    score, said = rng.integers(0, 11, N), rng.choice(["", 'It was "fine",\n\nthanks', "1. Faster\n2. Cheaper"], N)
    stamps = [f"{day} GMT+1" for day in days("%Y/%m/%d %I:%M:%S %p")]
    rows = table(["Timestamp", "How likely?", "Anything else?"], stamps, score, said)
    return Found(text(rows, quoting=csv.QUOTE_ALL), {"Timestamp": "date", "How likely?": score})


@case
def a_survey_with_pages_and_timings(rng):
    names = ["id", "submitdate", "lastpage", "seed", "interviewtime", "G1Q1[SQ001]", "nps"]
    nps = rng.choice([-100, 0, 100], N)
    own = [range(1, N + 1), days("%Y-%m-%d %H:%M:%S"), rng.integers(1, 9, N), rng.integers(2e9, size=N), money(rng)]
    found = text(table(names, *own, rng.choice(["A1", "A2", "A3"], N), nps), ";")
    return Found(found, {"nps": nps}, left_out=("lastpage", "seed", "interviewtime"))


@case
def a_german_statement(rng):
    amounts = np.r_[[-1000] * 3, [-850] * 2, -money(rng, 2, 120)[5:]]
    top = '"Konto:";"DE02 1203 0000 0000 2020 51";\n\n'
    top += '"Von:";"03.01.2024";\n"Bis:";"02.03.2024";\n"Kontostand:";"1.234,56 EUR";\n\n'
    payees = rng.choice(["Bäckerei Müller", "Straßenbahn", "Überweisung für Miete"], N)
    rows = table(["Buchungstag", "Empfänger", "Betrag (€)"], days("%d.%m.%Y"), payees, comma(amounts))
    return Found(
        text(rows, ";", top, encoding="cp1252", quoting=csv.QUOTE_ALL), {"Betrag (€)": amounts, "Empfänger": "category"}
    )


@case
def a_statement_under_its_summary(rng):
    amounts = (money(rng) - 1500).round(2)
    top = 'Description,,Summary Amt.\nBeginning balance,,"1,000.00"\nTotal credits,,"5,200.00"\n'
    top += 'Total debits,,"-4,100.00"\n'
    top += 'Ending balance,,"2,100.00"\n\n'
    shown = [[f"{v:,.2f}" for v in column] for column in (amounts, 1000 + amounts.cumsum())]
    rows = table(["Date", "Description", "Amount", "Running Bal."], days("%m/%d/%Y"), ["CARD 12"] * N, *shown)
    return Found(text(rows, top=top), {"Amount": amounts})


@case
def a_british_statement_in_pounds(rng):
    out = money(rng)
    rows = table(
        ["Date", "Type", "Paid out"],
        days("%d %b %Y"),
        rng.choice(["Card", "Direct debit"], N),
        [f"£{v:,.2f}" for v in out],
    )
    return Found(
        text(rows, top='"Account Name:","Current"\n"Balance:","£12.00"\n\n', encoding="cp1252"), {"Paid out": out}
    )


@case
def rent_of_999_and_round_refunds(rng):
    amounts = np.r_[[-999] * 4, [-300] * 2, -money(rng, 2, 90)[6:]]
    refunds = np.r_[[-200] * 4, money(rng, 5, 80)[4:]]
    rows = table(["Amount", "Sale", "Net"], *([f"{v:.2f}" for v in column] for column in (amounts, refunds, refunds)))
    return Found(text(rows), {"Amount": amounts, "Sale": refunds})


def _statement(rng, encoding, names, words, sep=";"):
    amounts = money(rng)
    rows = table(names, days("%d.%m.%Y"), rng.choice(words, N), comma(amounts, "{:.2f}") if sep == ";" else amounts)
    return Found(text(rows, sep, encoding=encoding), {names[2]: amounts, names[1]: tuple(sorted(words))})


LANGUAGES = {
    "russian": ("cp1251", ["Дата", "Категория", "Сумма"], ["Аптеки", "Супермаркеты", "Транспорт"]),
    "ukrainian": ("cp1251", ["Дата", "Опис операції", "Сума"], ["Ліки", "Переказ", "Продукти"]),
    "turkish": ("cp1254", ["Tarih", "Açıklama", "İşlem tutarı"], ["Alışveriş", "Maaş ödemesi", "Ulaşım"]),
    "czech": ("cp1250", ["Datum", "Účel platby", "Částka"], ["Nájemné", "Převod", "Výběr hotovosti"]),
    "polish": (
        "cp1250",
        ["Data", "Tytuł", "Kwota obciążenia"],
        ["Opłata", "Przelew wychodzący", "Zakup przy użyciu karty"],
    ),
    "hungarian": ("cp1250", ["Dátum", "Közlemény", "Összeg"], ["Bérleti díj", "Fűtés", "Vásárlás előleg"]),
    "french": ("cp1252", ["Date", "Libellé", "Débit"], ["Crèche", "Prélèvement", "Virement reçu à Noël"]),
    "spanish": ("cp1252", ["Fecha", "Descripción", "Año anterior"], ["Compañía", "Nómina", "Peluquería"]),
    "portuguese": ("cp1252", ["Data", "Descrição", "Preço"], ["Cartão", "Informações", "Transferência"]),
    "danish": ("cp1252", ["Dato", "Tekst", "Beløb"], ["Dagligvarekøb", "Løn på kontoen", "Værktøj"]),
    "korean": ("cp949", ["거래일자", "적요", "출금액"], ["급여", "카드 결제", "현금 인출"], ","),
    "chinese": ("gb18030", ["交易日期", "摘要", "金额"], ["工资", "消费", "转账"], ","),
    "traditional": ("big5hkscs", ["交易日期", "摘要", "提款金額"], ["薪資", "轉帳", "電費"], ","),
    "japanese": ("cp932", ["日付", "内容", "お支払い金額"], ["カード", "振込", "給与"], ","),
}
for language, told in LANGUAGES.items():
    CASES[f"a statement in {language}"] = lambda rng, told=told: _statement(rng, *told)


@case
def nothing_but_signs_outside_ascii(rng):
    paid = money(rng)
    rows = table(["paid", "°C", "µg/m³"], [f"£{v:.2f}" for v in paid], money(rng), money(rng))
    return Found(text(rows, encoding="cp1252"), {"paid": paid, "°C": "measure", "µg/m³": "measure"})


@case
def orders_with_phones_and_postcodes(rng):
    total = money(rng)
    phones = [f"{v}" if i % 4 else "" for i, v in enumerate(rng.choice(rng.integers(2e9, 9e9, 25), N))]
    zips = [f"'{v:05d}" for v in rng.integers(500, 99_000, N)]
    rows = table(["Name", "Total", "Billing Zip", "Telefon"], [f"#{1001 + i}" for i in range(N)], total, zips, phones)
    return Found(text(rows), {"Total": total, "Telefon": "id", "Billing Zip": "id"})


@case
def a_report_between_notes(rng):
    total = (money(rng) - 200).round(2)
    top = (
        '"Includes all marketplace and fulfilment transactions, net of tax"\n"All amounts in USD, unless specified"\n\n'
    )
    stamps = [f"{day} PST" for day in days("%b %d, %Y %I:%M:%S %p")]
    rows = table(["date/time", "sku", "total"], stamps, [f"AB-{v}" for v in rng.integers(9000, size=N)], total)
    tail = "\n60 records, downloaded on May 3, 2024, by a user, of the shop\nSeller ID : shop_12\n"
    return Found(text(rows, top=top, tail=tail), {"total": total, "date/time": "date"})


@case
def dollars_and_yen(rng):
    prices = [f"${v}" if i % 3 else f"¥{v * 150:,.0f}" for i, v in enumerate(money(rng))]
    return Found(text(table(["price", "weight"], prices, money(rng))), {"price": "text"})


@case
def one_yen_among_dollars(rng):
    prices = money(rng)
    rows = table(["price", "weight"], ["¥150,000", *(f"${v}" for v in prices[1:])], money(rng))
    return Found(text(rows), {"price": np.r_[np.nan, prices[1:]]})


def _summed(rng, *footer):
    a, b, c = money(rng), rng.integers(1, 90, N), money(rng, 1, 9)
    rows = table(["a", "b", "c", "who"], a, b, c, ["".join(rng.choice(list("aeiklmnort"), 7)) for _ in a])
    rows += [[*(round(figure(x), 2) for x in (a, b, c)), label] if label else [] for label, figure in footer]
    return Found(text(rows), {"a": a, "b": b})


FOOTERS = {
    "a total labelled in the fourth column": [("Total", np.sum)],
    "a total in any words": [("Every branch", np.sum)],
    "a minimum and a maximum": [("Min", np.min), ("Max", np.max)],
    "a block of statistics": [("", None), ("Mean", np.mean), ("Median", np.median), ("SD", np.std), ("Count", len)],
    "a total over an average": [("Total", np.sum), ("Average", np.mean), ("Maximum", np.max)],
}
for title, footer in FOOTERS.items():
    CASES[title] = lambda rng, footer=footer: _summed(rng, *footer)


@case
def statistics_in_another_language(rng):
    a, b = money(rng), money(rng, 1, 9)
    rows = table(["Datum", "a", "b"], days("%d.%m.%Y"), a, b)
    rows += [[label, figure(a), figure(b)] for label, figure in (("Kleinster", np.min), ("Größter", np.max))]
    return Found(text(rows, ";"), {"a": a})


@case
def ratings_that_end_in_average(rng):
    a, rated = money(rng), [*rng.choice(["Good", "Average", "Poor"], N - 2), "Average", "Average"]
    a[-1] = a[:-1].mean().round()
    return Found(text(table(["rating", "a"], rated, a)), {"a": a})


@case
def a_legend_of_codes(rng):
    a = money(rng)
    rows = table(["id", "status", "a", "b"], range(1, N + 1), rng.integers(1, 4, N), a, money(rng))
    return Found(text(rows, tail=",,,\nLegend,,,\n1,Open,,\n2,Paid,,\n3,Cancelled,,\n"), {"a": a, "status": "category"})


@case
def a_legend_under_words(rng):
    rows = table(["Q1", "Q2", "Q3", "Q4"], *rng.choice(["A", "N", "D"], (4, N)))
    return Found(text(rows, tail="\nA,Agree\nN,Neutral\nD,Disagree\n"), {"Q1": ("A", "D", "N")})


@case
def a_logger_with_units_and_processing(rng):
    volts = money(rng, 12, 14)
    rows = table(
        ["TIMESTAMP", "RECORD", "BattV", "AirT"],
        days("%Y-%m-%d %H:%M:%S", timedelta(hours=1)),
        range(N),
        volts,
        money(rng, 1, 30),
    )
    rows[1:1] = [["TS", "RN", "Volts", "Deg C"], ["", "", "Min", "Avg"]]
    top = '"TOA5","Field","CR300","1234","Std.10","CPU:met.CR3","4321","Hourly"\n'
    return Found(text(rows, top=top), {"BattV": volts, "TIMESTAMP": "date"})


@case
def a_logger_with_a_plot_title(rng):
    heat = rng.uniform(10, 30, N).round(3)
    names = ["#", "Date Time, GMT-05:00", "Temp, °C (S/N: 104)", "Stopped"]
    rows = table(
        names, range(1, N + 1), days("%m/%d/%y %I:%M:%S %p", timedelta(hours=9)), heat, [""] * (N - 1) + ["Logged"]
    )
    return Found(text(rows, top='"Plot Title: Cellar"\n', encoding="cp1252"), {names[2]: heat, names[1]: "date"})


@case
def a_gauge_with_a_row_of_formats(rng):
    flow = rng.integers(100, 900, N)
    rows = table(
        ["agency", "site_no", "datetime", "flow", "flag"],
        ["RB"] * N,
        ["01646500"] * N,
        days("%Y-%m-%d"),
        flow,
        ["A"] * N,
    )
    rows.insert(1, ["5s", "15s", "20d", "14n", "10s"])
    return Found(
        text(rows, "\t", '# ---- WARNING ----\n# Some "data are provisional, and may change\n#\n'), {"flow": flow}
    )


def _aligned(rng, top):
    level = np.r_[-99.99, -99.99, money(rng, 310, 420)[2:]]
    lines = [
        f"{1990 + i // 12:6} {i % 12 + 1:3} {v:9.2f} {w:7.2f}\n"
        for i, (v, w) in enumerate(zip(level, money(rng, 1, 9), strict=True))
    ]
    return Found((top + "".join(lines)).encode(), {"level": np.where(level < 0, np.nan, level)})


COMMENTS = {
    "a header on the last comment line": "# Monthly means, from 3 sites\n#\n# year month level wind\n",
    "a header over commented units": "# Means\n# year month level wind\n# yr month ppm m/s\n",
    "a header over a commented rule": "# year month level wind\n# ---------------------\n",
    "a header after the word columns": "% made by a tool\n% Columns: year month level wind\n",
    "a header glued to its sign": "#year month level wind\n#yr mo ppm m/s\n",
    "a header in a long preamble": "# we ask that you cite 2 papers when using these\n" * 150
    + "#\n#  year  month  level  wind\n",
}
for title, top in COMMENTS.items():
    CASES[title] = lambda rng, top=top: _aligned(rng, top)


@case
def a_commented_header_with_commas(rng):
    a = money(rng)
    top = "# Station 12, on the east pier\n# Values are means, in metres, hourly\n#time,level,wind\n"
    return Found(text(table(["x"] * 3, days("%Y-%m-%d"), a, money(rng))[1:], top=top), {"level": a, "time": "date"})


@case
def two_sensors_that_write_minus_200(rng):
    a, b = money(rng, 1, 12), money(rng, 300, 900)
    a[:8] = b[:8] = np.nan
    return Found(text(table(["co", "nox"], *np.nan_to_num([a, b], nan=-200))), {"co": a, "nox": b})


@case
def settings_over_a_short_run(rng):
    top = "[Settings]\nModel,TX-4\nInterval,10\nGain,2.5\nOffset,0.1\nOperator,Kim\nChannels,2\n\n[Data]\n"
    a = money(rng)
    return Found(text(table(["time", "a"], days("%H:%M:%S", timedelta(seconds=10)), a), top=top), {"a": a})


@case
def blocks_of_one_width(rng):
    users = rng.integers(5, 900, N)
    tail = (
        "\n# Start date: 20240101\n"
        + text(table(["Nth day", "New users"], [f"{i:04d}" for i in range(N)], users // 2)).decode()
    )
    rows = table(["Nth day", "Users"], [f"{i:04d}" for i in range(N)], users)
    return Found(
        text(rows, top="# ------\n# Snapshot\n# ------\n\n# Start date: 20240101\n", tail=tail), {"Users": users}
    )


@case
def blocks_under_titles_with_one_header(rng):
    a = money(rng)
    shop = [
        text(table(["item", "sold", "price"], [f"I{i}" for i in range(N)], v, money(rng))).decode()
        for v in (a, money(rng))
    ]
    return Found(f"North shop,,\n{shop[0]},,\nSouth shop,,\n{shop[1]}".encode(), {"sold": a})


@case
def blocks_that_narrow(rng):
    a = money(rng)
    rows = table(
        ["Page", "Views", "Time", "Value"], [f"/p{i}" for i in range(N)], rng.integers(9, 900, N), money(rng), a
    )
    tail = "\n" + text(table(["Day Index", "Views"], days("%m/%d/%y"), rng.integers(9, 900, N))).decode()
    return Found(text(rows, tail=tail), {"Value": a})


@case
def blocks_with_nothing_between_them(rng):
    a, ids = money(rng), [f"C{i}" for i in range(N)]
    return Found(
        text([*table(["id", "a", "b"], ids, a, a), ["By town"], *table(["town", "x", "y"], ids, a, a)]), {"a": a}
    )


@case
def a_row_of_words_among_the_figures(rng):
    a = money(rng)
    rows = table(["who", "a", "b"], rng.choice(["Ann", "Bo"], N), a, a)
    rows[30], a[29] = ["Cy", "absent", "absent"], np.nan
    return Found(text(rows), {"a": a})


@case
def a_second_table_of_words(rng):
    a, ids = money(rng), [f"C{i}" for i in range(N)]
    codes = table(["code", "meaning"], ids, rng.choice(["new", "old"], N))
    return Found(text([*table(["id", "a", "b"], ids, a, a), [], *codes]), {"a": a})


@case
def debits_and_credits_between_rules(rng):
    a = (money(rng) - 2400).round(2)
    rows = table(
        ["Ref", "Amount", "Note"],
        rng.integers(1e17, size=N),
        [f"{abs(v)} {'DR' if v < 0 else 'CR'}" for v in a],
        ["Card"] * N,
    )
    tail = "----------------\n60 records\nPaid in: 3,12.00\nExported: 2024-01-01\n"
    return Found(text(rows, top="Statement\n----------------\n", tail=tail), {"Amount": a})


@case
def groups_of_rows_between_empty_lines(rng):
    a = money(rng)
    rows = table(["who", "a", "b"], rng.choice(["Ann", "Bo"], N), a, money(rng))
    return Found(text([*rows[:21], [], *rows[21:41], ["", "", ""], *rows[41:]]), {"a": a})


@case
def thousands_beside_decimals(rng):
    grams = np.r_[rng.integers(100, 999, 12), rng.uniform(100, 999, N - 12).round(3)]
    rows = table(["x", "grams"], money(rng, 1, 90), [f"{v:.3f}".removesuffix(".000") for v in grams])
    return Found(text(rows), {"grams": grams})


@case
def stray_quotes_among_quoted_cells(rng):
    a = money(rng)
    lines = [f"pipe,{v},2.5" if i % 9 else f'"pipe, bent",{v},2.5' for i, v in enumerate(a)]
    lines[1], lines[20], lines[22] = (
        f"{name},{a[i]},2.5" for i, name in ((1, '"Big pipe'), (20, '"Old'), (22, 'pipe 5"'))
    )
    lines[-3] = f'"Last,{a[-3]},2.5'
    return Found("\n".join(["item,a,b", *lines]).encode(), {"a": a})


@case
def a_first_row_with_a_very_long_cell(rng):
    a = money(rng)
    return Found(text(table(["note", "a"], ["word, " * 40_000, *["short"] * (N - 1)], a)), {"a": a})


def _entries(rng, first=(), last=(), day="%d %b %Y"):
    paid = money(rng, 3, 90)
    left = (9000.25 - paid.cumsum()).round(2)
    rows = table(["Date", "Details", "Paid", "Balance"], days(day), rng.choice(["Card", "Rent"], N), paid, left)
    rows = [rows[0], *first, *rows[1:], *([left[-1] if cell is None else cell for cell in row] for row in last)]
    return Found(text(rows), {"Paid": paid, "Balance": left})


ENDS = {
    "undated balances": {"first": [["", "Opening balance", "", 9000.25]], "last": [["", "Closing balance", "", None]]},
    "a dated opening balance": {"first": [["01 Jan 2024", "Beginning balance as of 01/01/2024", "", 9000.25]]},
    "a closing balance in other words": {"last": [["", "Kontostand", "", None]]},
    "a rule in every column": {"last": [["*******"] * 4, [], ["Summary"], ["Paid", "", "In", "Out"]]},
}
for title, ends in ENDS.items():
    CASES[title] = lambda rng, ends=ends: _entries(rng, **ends)


@case
def an_undated_payment_and_a_balance_transfer(rng):
    found = _entries(rng, [["01 Jan 2024", "Balance transfer", 5.5, 9000.25]], [["", "Pending", 7.25, ""]])
    return Found(found.content, {"Paid": np.r_[5.5, found.values["Paid"], 7.25]}, N + 2)


@case
def debits_in_brackets(rng):
    a = (money(rng) - 2000).round(2)
    return Found(text(table(["a", "b"], [f"{abs(v):,} ({'Dr' if v < 0 else 'Cr'})" for v in a], money(rng))), {"a": a})


@case
def durations_and_times_of_day(rng):
    long, short, day = rng.integers(200_000, size=N), rng.integers(3000, size=N), rng.integers(86_400, size=N)
    columns = [[f"{v // 3600}:{v // 60 % 60:02}:{v % 60:02}" for v in x] for x in (long, short, day, day)]
    columns.append([str(timedelta(seconds=int(v) - 50_000)) for v in long])
    wanted = {"a": long, "b": short, "Call duration": day, "late": long - 50_000}
    rows = table(["a", "b", "Call duration", "at", "late"], *columns)
    return Found(text(rows), {name: seconds / 86_400 for name, seconds in wanted.items()} | {"at": "text"})


@case
def dashes_for_no_cents_and_signs_after_the_amount(rng):
    whole, a = rng.integers(5, 90, N), (money(rng) - 2400).round(2)
    prices = [f"{v},-" if i % 2 else f"{v},50" for i, v in enumerate(whole)]
    signed = [
        [cell + marks[int(v > 0)] for cell, v in zip(comma(abs(a)), a, strict=True)] for marks in ("-+", (" S", " H"))
    ]
    rows = table(["Preis", "a", "b"], prices, *signed)
    return Found(text(rows, ";"), {"Preis": whole + 0.5 * (np.arange(N) % 2 == 0), "a": a, "b": a})


@case
def dirhams_and_naira(rng):
    a = money(rng)
    return Found(text(table(["a", "b"], [f"AED {v:,}" for v in a], [f"₦{v:,}" for v in a])), {"a": a, "b": a})


@case
def a_total_labelled_beyond_the_header(rng):
    a = rng.integers(900, size=N)
    rows = table(["Page", "Views"], [f"/p{i}" for i in range(N)], a)
    return Found(text([rows[0], ["", a.sum(), "Grand total"], *rows[1:]]), {"Views": a})


@case
def scores_out_of_ten(rng):
    a = rng.integers(11, size=N)
    return Found(text(table(["Score", "b"], [f"{v}.00 / 10" for v in a], money(rng))), {"Score": a})


@case
def payments_beside_their_currency(rng):
    dollars, code = rng.lognormal(4, 1, N).round(2), rng.choice(["usd", "eur", "jpy"], N)
    rows = table(["Amount", "Currency", "Converted"], dollars * np.where(code == "jpy", 150, 1), code, dollars)
    return Found(text(rows), {"Converted": dollars})


@case
def channels_described_above_a_rule(rng):
    a, top = money(rng), f"Samples,{N},{N}\nUnit label,Volts,Volts\n***End***,,\n"
    return Found(text(table(["X", "V0", "V1"], np.arange(N) / 100, a, money(rng)), top=top), {"V0": a})


@case
def a_statistics_office_table(rng):
    people = rng.integers(1e6, 9e6, N)
    top = '"Population by region"\n"Frequency: Annual"\n"Table: 17-10-0005"\n\n'
    rows = table(
        ["Geography", "2021", "2022", "2023"],
        [f"Region {i}" for i in range(N)],
        *([f"{v + d:,}" for v in people] for d in (0, 5, 9)),
    )
    tail = '\n\nSymbol legend:\n"..","not available"\n\nFootnotes:\n'
    tail += '1,"Estimates, final"\n2,"Rounded"\n\n"How to cite: The Office, 2024"\n'
    return Found(text(rows, top=top, tail=tail), {"2021": people})
