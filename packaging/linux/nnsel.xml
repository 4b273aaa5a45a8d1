<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-nnsel">
    <comment>nnsel project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="nnsel"/>
    <glob pattern="*.nnsel"/>
  </mime-type>
</mime-info>
