/* Functions that Windows 10 has and Wine 8 lacks. For the test prefix only: never installed. */

#include <windows.h>
#include <ntsecapi.h>

#define EXPORT __declspec(dllexport)

/* bcryptprimitives.dll, for libraries written in Rust */
EXPORT BOOL ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }

/* mscms.dll, for Qt: reports that no colour profile is available */
EXPORT HANDLE OpenColorProfileW(void) { return NULL; }
EXPORT HANDLE WcsCreateIccProfile(void) { return NULL; }
EXPORT BOOL GetColorProfileFromHandle(void) { return FALSE; }
EXPORT BOOL CloseColorProfile(void) { return FALSE; }
