"""A few small sheets, and short ways to ask what the reader makes of one."""

from datetime import date

from pestvision.scouting.tally import Tally
from tests.importing.sheet_files import WORKBOOKS, read

DAY = date(2025, 6, 15)
HEADER = "date,field,station,taxon,count,unit,units\n"
LONG = HEADER + "2025-06-15,Süd,A,aphid,120,leaf,10\n2025-06-15,Süd,A,ladybird,0,leaf,10\n"
EXPECTED = [Tally(DAY, "Süd", "A", taxon, n, "leaf", 10) for taxon, n in (("aphid", 120), ("ladybird", 0))]
WIDE = [["Date", "Field", "Station", "Leaves", "Aphids", "Ladybirds"], [DAY, "Süd", "A", 10, 120.0, 0]]
STOPS = ("1,5,10", "2,5,21", "3,5,13")
THRIPS_TRAP = {"taxon": "thrips", "unit": "trap"}


def tallies(data, **answers):
    reading = read(data, **answers)
    assert reading.account.questions == []
    return reading.rows


def said(data, *names, **answers):
    return [tuple(getattr(tally, name) for name in names) for tally in tallies(data, **answers)]


def asked(data, **answers):
    return [question.about for question in read(data, **answers).account.questions]


def notes(data, **answers):
    return "\n".join(read(data, **answers).account.notes())


def visit(headings, *rows):
    """Rows of one field and day."""
    return "\n".join([f"Date,Field,{headings}", *(f"2025-06-15,Mill,{row}" for row in rows)])


SAME = {
    "plain": LONG,
    "Excel in Europe": LONG.replace(",", ";").replace("2025-06-15", "15.06.2025").encode("cp1252"),
    "Unicode text": LONG.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "title and totals": "\ufeffScouting 2025,,\nField:,Süd,Date:,June\n\n" + LONG + ",,,,,,\nTotal,,,,120,,20\n",
    "as typed": " DATE, Field ,Station,Species,Count,Unit,Units\n6/15/25, Süd ,A,Aphididae,120.0,Leaves,10\n"
    "6/15/25,Süd,A,LADYBIRDS,0,Leaf,10",
    "two files joined": LONG.replace("10\n", "10\n" + HEADER, 1),
    "two files with their columns in another order": LONG.rsplit("\n", 2)[0]
    + "\ndate,field,station,taxon,units,unit,count\n2025-06-15,Süd,A,ladybird,10,leaf,0",
    "wide": "date,field,station,unit,units,aphid,Coccinellidae\n2025-06-15,Süd,A,leaf,10,120,0",
    "written by R": '"date" "field" "station" "leaves" "aphid" "ladybird"\n"1" 2025-06-15 "Süd" "A" 10 120 0',
    "a form": "Field:,Süd\nDate: 15 June 2025\n\nStop,Aphids on 10 leaves,Ladybirds per 10 leaves\nA,120,0",
    "year and day of year": "Year,DOY,Field,Stop,Leaves,Aphids,Ladybirds\n2025,166,Süd,A,10,120,0",
    "a band of dates": "Field,Stop,Leaves,2025-06-15,\n,,,Aphids,Ladybirds\nSüd,A,10,120,0",
    "a column of totals": "Date,Field,Stop,Leaves,Aphids,Ladybirds,Total\n2025-06-15,Süd,A,10,120,0,120",
    **{write.__name__: write({"June": [["Scouting"], [], *WIDE], "Read me": [["By Ann"]]}) for write in WORKBOOKS},
}
