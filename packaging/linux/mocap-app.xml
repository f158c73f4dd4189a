<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mocap-project">
    <comment>Mocap project</comment>
    <icon name="mocap-app"/>
    <glob pattern="*.mocap"/>
  </mime-type>
</mime-info>
