"""The shipped weights, the sample clip, the icon and the style. Installed as `mocap_app.resources`."""
