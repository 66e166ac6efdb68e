package io.weft.nm.isolation;

import io.weft.api.Refusal;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Finds out whether systemd would kill this process at logout, as it may if the process was started
 * by hand. Root's processes are spared.
 */
public final class LoginSession {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private LoginSession() {}

  /**
   * Refuses if this process would be killed at logout. Call this once the process is in its final
   * cgroup.
   */
  public static void requireSurvival() throws IOException {
    if (!FileOwners.isRoot() && holdsThisProcess() && isKilledAtLogout()) {
      throw Refusal.failed(
          "this host kills a user's processes at logout, and would kill this node and its containers; run '"
              + lingerCommand()
              + "', and start the node through 'systemd-run --user --scope'");
    }
  }

  /**
   * Whether a move into a scope would let a logout end this process. A user's scopes end soon after
   * the last logout, unless the user lingers.
   */
  static boolean mustStay() throws IOException {
    return !FileOwners.isRoot() && holdsThisProcess() && !lingers();
  }

  static String lingerCommand() {
    return "loginctl enable-linger " + System.getProperty("user.name");
  }

  static boolean holdsThisProcess() throws IOException {
    return SystemdScope.currentUnit().filter(unit -> unit.startsWith("session-")).isPresent();
  }

  private static boolean lingers() throws IOException {
    String uid = Files.getAttribute(Path.of("/proc/self"), "unix:uid").toString();
    return outputOf(Programs.named("loginctl"), "show-user", uid, "--property=Linger")
        .equals("Linger=yes");
  }

  private static boolean isKilledAtLogout() throws IOException {
    return outputOf(Programs.named("loginctl"), "show-session", "--property=KillUserProcesses")
        .equals("KillUserProcesses=yes");
  }

  private static String outputOf(String... command) throws IOException {
    return Programs.run(List.of(command), TIMEOUT).output().strip();
  }
}
