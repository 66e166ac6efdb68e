import java.io.IOException;
import java.util.List;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.client.RMHAServiceTarget;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Kills the active ResourceManager, and prints the milliseconds until the other accepts a submit.
 * Its arguments are the pids of rm0 and rm1.
 */
public final class Takeover {
  public static void main(String[] args) {
    Program.runAndExit(() -> run(args));
  }

  private static void run(String[] args) throws Exception {
    Program.await(
        () -> states().containsAll(List.of(HAServiceState.ACTIVE, HAServiceState.STANDBY)));
    TrueClient client = new TrueClient();
    client.awaitSuccess(client.submit(false));
    long active = Long.parseLong(args[states().indexOf(HAServiceState.ACTIVE)]);

    long start = System.nanoTime();
    ProcessHandle.of(active).orElseThrow().destroyForcibly();
    ApplicationId app = client.submit(false);
    System.out.println((System.nanoTime() - start) / 1e6);

    client.awaitSuccess(app);
  }

  private static List<HAServiceState> states() {
    return List.of(stateOf("rm0"), stateOf("rm1"));
  }

  private static HAServiceState stateOf(String manager) {
    YarnConfiguration conf = new YarnConfiguration();
    conf.set(YarnConfiguration.RM_HA_ID, manager);
    try {
      var service = new RMHAServiceTarget(conf).getProxy(conf, 10_000);
      try {
        return service.getServiceStatus().getState();
      } finally {
        RPC.stopProxy(service);
      }
    } catch (IOException notYetListening) {
      return HAServiceState.INITIALIZING;
    }
  }
}
