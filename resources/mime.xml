<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="image/x-isvd">
    <comment>imgsvd image</comment>
    <icon name="imgsvd"/>
    <glob pattern="*.isvd"/>
  </mime-type>
</mime-info>
