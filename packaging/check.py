"""Install an installer from dist/, or the wheel, outside the checkout, and test the result."""

import argparse

from installers import linux_check, macos_check, wheel_check, windows_check
from installers.commands import log_step

CHECKS = {
    "wheel": wheel_check.check_wheel,
    "linux": linux_check.check_installers,
    "windows": windows_check.check_installer,
    "macos": macos_check.check_disk_image,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifact", choices=CHECKS)
    CHECKS[parser.parse_args().artifact]()
    log_step("All checks passed")
