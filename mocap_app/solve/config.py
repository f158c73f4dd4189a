"""The solver's thresholds and weights. A sigma is how far a term may be wrong, so a smaller one counts for more."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SolverConfig:
    # Reprojection: pulling joints towards their keypoints.
    pin_tolerance_m: float = 0.02  # Nobody drags more exactly than this.
    pin_fade_s: float = 0.25
    trusted_confidences: tuple[float, float] = (0.5, 0.9)  # From no pull to all of the way.
    keypoint_outlier_m: float = 0.6  # A keypoint this far from the lifter's joint is as likely to be the wrong one.
    keypoint_noise_m: float = 0.1
    hip_trust: float = 0.6
    distance_blur_s: float = 0.5

    # Denoising. Noise is in units of the lifter's expected error.
    band_edges_hz: tuple[float, ...] = (0.5, 1.0, 2.0, 4.0, 7.0)
    noise_floor: float = 0.15  # A band that is weaker than this is dropped.
    sharpen_above_hz: float = 2.0
    sharpen_floor: float = 0.6  # A band that is stronger than this is raised,
    sharpen_share: float = 0.5  # by up to this share, as a lifter softens the fastest moves.
    axis_noise_per_m: float = 6.0  # A short bone turns far for a small error at its end.
    least_axis_noise_m: float = 0.03

    # Bones.
    surest_frames_share: float = 0.7
    bone_length_shares: tuple[float, float] = (0.6, 1.5)  # Of the usual length.
    max_hinge_deg: float = 160
    straight_limb_sine: float = 0.12  # Below about this bend, the hinge's axis is the lifter's.
    forearm_twist_share: float = 0.6

    # Heights of people.
    height_sigma_share: float = 0.15  # Children included.
    height_shares: tuple[float, float] = (0.45, 1.25)  # Of `STATURE`.
    least_camera_height_m: float = 0.3
    camera_height_sigma_m: float = 0.05
    gravity_sigma_rad: float = 0.035

    # The floor.
    near_floor_m: float = 0.07  # A planted foot this near the floor is on it; further up, it is on a step.
    max_sunk_m: float = 0.3  # A foot up to this far below the floor is put on it; deeper, it is on lower ground.
    same_floor_m: float = 0.35  # Someone this near the main person's floor stands on it.
    lifter_up_sigma_rad: float = 0.06
    scene_up_sigma_rad: float = 0.025
    footprint_sigma_m: float = 0.035
    least_footprint_spread_m: float = 0.3  # Less says more about errors in distance than about the floor.
    footprint_outliers_m: tuple[float, ...] = (0.1, 0.06, 0.04, 0.04)  # In each round. Stairs drop out as it narrows.

    # The path of the hips. Sigmas in metres are for one frame at the lifter's rate.
    across_ray_sigma_share: float = 0.003  # Of the distance from the camera.
    along_ray_sigma_share: float = 0.008
    distances_m: tuple[float, float] = (2.5, 100)
    velocity_sigma_m: float = 0.004
    planted_sigma_m: float = 0.004
    floor_sigma_m: float = 0.01
    jerk_sigma_m: float = 0.003
    drift_sigma_m: float = 0.15  # Under a moving camera height drifts, so planted feet are always drawn to the floor.
    knee_give_per_rad2: float = 1.5  # A bent knee can take up a mismatch, so its foot holds the hips less.
    stance_frames: int = 20  # In a walk.
    slip_blur_s: float = 0.4
    slip_noises_per_s: tuple[float, float] = (0.06, 0.15)  # Of the distance: across the ray, and along it.
    tilt_errors_rad: tuple[float, float] = (0.03, 0.2)  # Of a camera that barely turns, and after a radian's pan.
    half_second_flight_m: float = 0.25  # Gravity gives 0.31, so a lower flight is shorter.
    camera_blur_s: float = 0.1

    # Contacts.
    contact_blur_s: float = 0.025
    contact_probabilities: tuple[float, float] = (0.45, 0.65)  # Throughout a contact, and somewhere in it.
    resting_m_per_s: float = 0.15
    running_m_per_s: float = 2.2
    resting_pace_share: float = 0.45  # Of a runner's speed.
    resting_height_m: float = 0.04  # Above the lowest that any foot comes in half a second.
    resting_error_m: float = 0.2
    standing_hips_m: float = 0.4  # Above a foot that can bear weight,
    upright_hips_m: float = 0.7  # and above one that shows where the floor is.
    flesh_m: float = 0.05  # From a joint to the skin.
    flat_foot_deg: float = 22
    max_slide_m: float = 0.28  # A foot that goes further while it seems planted has really slid or shuffled.
    foot_fade_s: float = 0.4
    foot_turn_fade_s: float = 0.25
    max_pelvis_roll_rad: float = 0.06

    # What the user is told.
    # Doubt is 0.5 where any of these is reached.
    doubtful_mean_m: float = 0.05  # The lifter's expected error over the limb joints in sight, with half of its miss.
    doubtful_worst_m: float = 0.13  # Its expected error for the worst of them.
    doubtful_miss_m: float = 0.15  # From the final skeleton's worst joint to its keypoint.
    hidden_confidence: float = 0.1  # Below this, the detector is guessing at a point that it cannot see.


SOLVER = SolverConfig()
