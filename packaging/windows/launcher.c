/* Runs `python -B -X utf8 -m nnsel_launcher ARGUMENTS` in this process, with the Python DLL in
   nnsel-runtime. Compiled twice: nnsel.exe has a console, and nnsel-gui.exe has none. */

#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#define MAX_PATH_LENGTH 32768

typedef int (*PythonMain)(int, wchar_t **);

/* UTF-8 mode is the default only from Python 3.15, so the fallback version needs the option. */
static wchar_t *python_options[] = {L"-B", L"-X", L"utf8", L"-m", L"nnsel_launcher"};

int wmain(int argc, wchar_t **argv)
{
    static wchar_t runtime_directory[MAX_PATH_LENGTH + 32];
    GetModuleFileNameW(NULL, runtime_directory, MAX_PATH_LENGTH);
    wcscpy(wcsrchr(runtime_directory, L'\\'), L"\\nnsel-runtime");
    AddDllDirectory(runtime_directory);

    HMODULE python_dll = LoadLibraryExA(PYTHON_DLL, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!python_dll) {
        MessageBoxW(NULL, L"Some of nnsel's files are missing. Install it again.", L"nnsel",
                    MB_ICONERROR);
        return 1;
    }
    int option_count = ARRAYSIZE(python_options);
    wchar_t **python_argv = calloc(argc + option_count + 1, sizeof *python_argv);
    python_argv[0] = argv[0];
    memcpy(python_argv + 1, python_options, sizeof python_options);
    memcpy(python_argv + 1 + option_count, argv + 1, (argc - 1) * sizeof *argv);
    return ((PythonMain)GetProcAddress(python_dll, "Py_Main"))(argc + option_count, python_argv);
}
