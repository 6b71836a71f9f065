"""In each piece of code, the float is read on the first line."""

import pytest

from vramlab.analysis.conversions import line_of_conversion


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("n = int(x.max().item())", 1),
        ("n = int(x.sum())", 1),
        ("n = math.ceil(2 * float(x) / hop)", 1),
        ("n = x.cpu().long()", 1),
        ("n = x.cpu().numpy().max().astype(np.int64)", 1),
        ("a = x.item()\nb = max(a, 1) * rate\ny = torch.empty(round(b))", 3),
        ("total += x.tolist()[0]\nn = int(total)", 2),
        ("shown = round(x.item(), 3)", None),
        ("print(int(100 * x.item()))", None),
        ("a = x.item()\nlog(f'{int(a)}%')", None),
        ("row = {'loss': x.item(), 'step': int(step)}\nn = int(row['step'])", None),
        ("a = x.item()\na = len(rows) / 2\nn = int(a)", None),
        ("a = x.item()\ndef other(a):\n    return int(a)", None),
        ("a = x.item()\nn = int(y.item())", None),
        ("this is not Python", None),
    ],
)
def test_a_guess_is_followed_to_where_it_becomes_an_integer(tmp_path, code, line):
    (tmp_path / "job.py").write_text(code)
    assert line_of_conversion(str(tmp_path / "job.py"), 1) == line


def test_code_with_no_file_has_no_conversion():
    assert line_of_conversion("<string>", 1) is None
