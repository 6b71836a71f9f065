"""The C structures that Python reads or writes as bytes. A test holds each to its C `sizeof`."""

from struct import Struct, calcsize

POINT_CAPACITY = 64
REPLAY_SPANS = 256

# A capture: core/capture.c, and the headers of its records.
FILE_HEADER = Struct("<8sIIQQ")
TWO_WORDS = Struct("<II")  # the header of a chunk, and of a record
THREE_WORDS = Struct("<3I")
LABELLED_START = Struct("<4IQI")  # of a capped capture's chunk
TALLY = Struct("<4Q16Q48Q4Q")
EVENT = Struct("<8QIiHBBhHQII")
EVENT_CAUSE_OFFSET = calcsize("<8QIiHB")
ORIGIN = Struct("<IB?h4Q")
FRAME = Struct("<IIQ")
HOLDER = Struct("<IIQQ")
SHORTAGE = Struct("<QQ")
KEPT_TENSOR = Struct("<4Q")
DROPPED = Struct("<4IQQ")
READ = Struct("<II3Q")
BALANCE = Struct("<2i5Q3Q2I")  # and then its moments
MOMENT = Struct("<9Q")
ACCOUNT = Struct("<IIhHI6Q")
TREND = Struct("<IIiI7Q")  # and then its rises
RISE = Struct("<6Q")
PROGRESS = Struct("<2Q")
FACT = Struct("<HHhhI??2x16s")
LISTED_BLOCK = Struct("<4QIhBx")
ENDED_BLOCK = Struct(LISTED_BLOCK.format + "Q")

# copier/sources.c
SOURCE_PLACE = Struct("<QQ?c494s")

# traces/
HISTORY_SAMPLE = Struct("<4Q")
HISTORY_BLOCK = Struct("<3Q?7x?15x")
REPLAY_EVENT = Struct("<QQIHBB")

# replay/runner.c: one structure, in two parts.
REPLAY_OUTCOME = Struct(f"<7Q{POINT_CAPACITY}Qi508s")
REPLAY_PEAKS = Struct(f"<Q{REPLAY_SPANS}Q{REPLAY_SPANS}Q")

# conformance/
CASE_OUTCOME = Struct(f"<16s2032s512s{2 * POINT_CAPACITY}Q3Q")  # one structure, in three parts
CASE_ACTIVITY = Struct("<8Q")
CASE_STALL = Struct("<16s240s")
CASE_BYTES = CASE_OUTCOME.size + CASE_ACTIVITY.size + CASE_STALL.size
MOVE = Struct("<4Q2I3H2Bb3B4x")
SEARCH_HEADER = Struct("<12Q")

# profile_agent/settings.h
PROFILE_SETTINGS = Struct("<4Q4096s4096s")
