"""The tracker's thresholds. Those on a detection's score are the detector's own: see `protocol.Thresholds`.

Sides are crop sides, bodies are `body_size`s, and lab is the unit of `appearance.distance`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackerConfig:
    # Detections.
    min_crop_px: float = 32
    duplicate_oks: float = 0.5  # Above this, two detections are of one body.
    rotation_test_rad: float = 0.45
    rotation_test_oks: float = 0.75
    settled_mismatch: float = 0.3  # The `crops.mismatch` to which a new person's crop is refined.

    # The search for new people.
    search_interval_s: float = 0.45
    scan_intervals_s: tuple[float, float] = (1.0, 4.0)  # Between tiles of the scan: early in a shot, and later on.
    backoff_memory_s: float = 20.0  # A failure counts against a crop for this long.
    proposal_score_margin: float = 0.08  # A proposal that is this little short of confident is still refined.
    in_box_share: float = 0.4  # Of the keypoints, for a box that the user drew.

    # Tracking from frame to frame.
    max_lost_s: float = 1.0  # A lost track is sought along its predicted path for this long.
    retry_interval_s: float = 0.095
    recently_lost_s: float = 0.35  # Up to then, other crops are tried too, and no rotation test is needed.
    fast_move_bodies: float = 0.15  # Between two detections. A straight line would miss the path of a kick.
    near_sides: float = 0.35  # People who are nearer are detected in every frame.
    occluder_sides: float = 0.4  # Someone with a point this near a crop's centre is masked on a second try.
    other_person_lab: float = 14
    revive_distance: float = 0.7  # The `TrackState.distance` within which a new detection continues a lost track.
    glitch_score_drop: float = 0.05
    glitch_pose_distance: float = 0.2
    lookahead_mismatch: float = 2  # Further from the predicted crop, the lookahead may have found someone else.

    # Falls. Someone on the floor has a weak score and an unsteady pose, so their clothes must match too.
    upright_bodies: float = 0.6  # From the ankles up to the ears. Someone lower may be falling.
    recently_low_s: float = 1.0
    fall_search_s: tuple[float, ...] = (0.5, 0.75, 1.0, 1.4, 2.0, 2.8, 4.0)  # After they are lost.
    fallen_rotation_oks: float = 0.6

    # Re-identification, and identity switches.
    same_person_lab: float = 10
    max_gap_sides: float = 0.5  # Between the end of a tracklet and the start of the next,
    max_speed_sides_per_s: float = 4  # and this much more for the time between them.
    min_confident_s: float = 0.3  # Someone with confident detections for less is dropped.
    crossing_sides: float = 0.3
    crossing_window_s: float = 0.6  # So much before and after a crossing is compared.
    switch_cost_margin: float = 0.4

    # Cuts: the least change between two frames, and the least ratio to that between their neighbours.
    view_cut_change_and_ratio: tuple[float, float] = (0.25, 2.5)
    jump_cut_change_and_ratio: tuple[float, float] = (0.01, 10)  # Within one view, where only the people change.
    continued_oks: float = 0.7  # It is no cut if everyone's pose is this alike on both sides.

    # The background. Pixels are those of `Picture.grey`.
    background_interval_s: float = 0.095  # While the camera is still.
    lines_interval_s: float = 2.5  # While it moves.
    still_px: float = 0.5  # Noise, compression and changing light move a corner by this much.
    camera_rest_s: float = 1.0  # After so long without moving, the camera counts as still again.
    ransac_px: float = 0.7
    min_inlier_share: float = 0.6  # With fewer of its corners, the reference frame is replaced.
    faint_shares: tuple[float, float] = (
        0.5,
        0.15,
    )  # Of cells that must agree: for a camera to start moving, and to go on.
    foreground_window_s: float = 0.3
    foreground_grey_levels: int = 14


TRACKER = TrackerConfig()
