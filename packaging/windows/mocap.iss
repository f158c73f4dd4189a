; Inno Setup 6.3's recipe for an installer of dist\mocap, for one user. It is untested.

[Setup]
AppId=mocap-app
AppName=Mocap
AppVersion={#Version}
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
DefaultDirName={autopf}\Mocap
DisableProgramGroupPage=yes
OutputBaseFilename=mocap-setup
OutputDir=..\..\dist
PrivilegesRequired=lowest
UninstallDisplayIcon={app}\mocap-window.exe

[InstallDelete]
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "..\..\dist\mocap\*"; DestDir: "{app}"; Flags: ignoreversion recursesubdirs

[Icons]
Name: "{autoprograms}\Mocap"; Filename: "{app}\mocap-window.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.mocap"; ValueType: string; ValueData: "Mocap.Project"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\Mocap.Project"; ValueType: string; ValueData: "Mocap project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Mocap.Project\DefaultIcon"; ValueType: string; ValueData: "{app}\mocap-window.exe,0"
Root: HKA; Subkey: "Software\Classes\Mocap.Project\shell\open\command"; ValueType: string; ValueData: """{app}\mocap-window.exe"" ""%1"""
