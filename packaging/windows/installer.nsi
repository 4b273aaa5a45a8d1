; The per-user Windows installer.
; installers/windows.py defines VERSION, STAGING_DIRECTORY, ICON_PATH and INSTALLER_PATH.

Unicode true
!ifndef NSIS_WIN32_MAKENSIS
  Target amd64-unicode  ; so that 64-bit Wine alone can run it; NSIS for Windows lacks this target
!endif
ManifestDPIAware true
RequestExecutionLevel user

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh

!define CLASSES_KEY "Software\Classes"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\nnsel"
!define GUI_EXECUTABLE "$INSTDIR\nnsel-gui.exe"

Name "nnsel"
Caption "nnsel ${VERSION} Setup"
BrandingText "nnsel ${VERSION}"
OutFile "${INSTALLER_PATH}"
InstallDir "$LOCALAPPDATA\Programs\nnsel"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

!define MUI_ICON "${ICON_PATH}"
!define MUI_UNICON "${ICON_PATH}"
!define MUI_FINISHPAGE_RUN "${GUI_EXECUTABLE}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running executable cannot be opened for writing.
!macro WaitUntilClosed EXECUTABLE
  ${DoWhile} ${FileExists} "$INSTDIR\${EXECUTABLE}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${EXECUTABLE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "nnsel is running. Close it, then retry." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

; Deletes only the installed files, because $INSTDIR may also contain projects.
!macro RemoveInstalledFiles
  !insertmacro WaitUntilClosed nnsel-gui.exe
  !insertmacro WaitUntilClosed nnsel.exe
  RMDir /r "$INSTDIR\nnsel-runtime"
  Delete "$INSTDIR\nnsel-gui.exe"
  Delete "$INSTDIR\nnsel.exe"
!macroend

Section
  !insertmacro RemoveInstalledFiles
  SetOutPath "$INSTDIR"
  File /r "${STAGING_DIRECTORY}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  SetOutPath "$DOCUMENTS"  ; the working directory of the shortcuts
  CreateShortcut "$SMPROGRAMS\nnsel.lnk" "${GUI_EXECUTABLE}"
  CreateShortcut "$SMPROGRAMS\nnsel command prompt.lnk" "$SYSDIR\cmd.exe" \
    '/k set "PATH=$INSTDIR;%PATH%"'

  WriteRegStr HKCU "${CLASSES_KEY}\.nnsel" "" "nnsel.project"
  WriteRegStr HKCU "${CLASSES_KEY}\nnsel.project" "" "nnsel project"
  WriteRegStr HKCU "${CLASSES_KEY}\nnsel.project\DefaultIcon" "" "${GUI_EXECUTABLE},0"
  WriteRegStr HKCU "${CLASSES_KEY}\nnsel.project\shell\open\command" "" '"${GUI_EXECUTABLE}" "%1"'
  ${RefreshShellIcons}

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "nnsel"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${GUI_EXECUTABLE}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
  SectionGetSize 0 $0
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0
SectionEnd

Section Uninstall
  !insertmacro RemoveInstalledFiles
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\nnsel.lnk"
  Delete "$SMPROGRAMS\nnsel command prompt.lnk"
  DeleteRegKey HKCU "${CLASSES_KEY}\.nnsel"
  DeleteRegKey HKCU "${CLASSES_KEY}\nnsel.project"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  ${RefreshShellIcons}
SectionEnd
