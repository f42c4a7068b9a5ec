"""Wall models, tallies, sources and adaptation that are asked for wrongly."""

import pytest

from apps.sparta_scan.tests.sparta_support import box, disc, simulate, write_surface

START = f"""{box((4, 4, 1), "o r p", dimension=2)}
    read_surf body scale 1e-5 1e-5 1 trans 2e-5 2e-5 0
    surf_collide wall specular
    surf_modify all collide wall
    compute b boundary all n press
    compute s surf all all n
    compute g grid all all n
    """


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("surf_collide a cll 300 0.5 0.5 1.5 0.5", "accommodation"),
        ("surf_collide a diffuse s_hot 1", "for each element"),
        ("variable t equal 300-400*step\nsurf_collide a td v_t\nrun 2", "temperature -100"),
        ("surf_collide a impulsive 300 tempvar 1 1 100 40 3 6 double 2", "double is not supported"),
        ("compute a surf all all tz", "com X Y Z"),
        ("compute a boundary all fx", "compute value"),
        ("compute a surf none all n", "none"),
        ("stats_style step c_b[5][1]\nrun 1", "from [1][1] to [4][2]"),
        ("fix a ave/grid all 1 1 1 c_s[1]", "no value for each cell"),
        ("fix a ave/time 1 1 1 c_s[1]", "no global value"),
        ("variable n equal np\nfix a ave/time 1 1 1 v_n mode vector", "must be a global vector"),
        ("fix i emit/face all xlo\nfix a ave/time 1 1 1 c_b[1] f_i mode vector", "2 rows"),
        ("fix a ave/time 1 1 1 c_b[*] mode vector ave window 9000000", "at most"),
        ("fix a ave/time 1 1 1 c_b[1][1] file missing/means", "missing/means"),
        ("fix a emit/face all xlo n 5 subsonic 1 NULL", "cannot have a particle count"),
        ("fix a emit/surf all all subsonic 1 300", "subsonic is not supported"),
        ("adapt_grid all refine particle 1 0 cells 1 1 1", "two children"),
        ("adapt_grid all refine particle 1 0 cells 2 2 2", "one cell in z"),
        ("fix a ave/grid all 1 5 5 c_g[1]\nadapt_grid all refine value f_a 1 0", "no averages"),
    ],
)
def test_the_cause_is_named(run, tmp_path, commands, message):
    write_surface(tmp_path / "body", disc(5))
    assert message in simulate(run, START + commands, status=1).error
