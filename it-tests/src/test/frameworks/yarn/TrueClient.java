import java.security.PrivilegedExceptionAction;
import java.util.EnumSet;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Runs jobs of one {@code true}, and prints the milliseconds of each. Its arguments are their
 * count, and {@code managed} or {@code unmanaged}. An unmanaged master runs in this JVM.
 */
public final class TrueClient {
  private final YarnClient yarn = YarnClient.createYarnClient();

  TrueClient() {
    yarn.init(new YarnConfiguration());
    yarn.start();
  }

  public static void main(String[] args) {
    Program.runAndExit(() -> run(args));
  }

  private static void run(String[] args) throws Exception {
    TrueClient client = new TrueClient();
    boolean unmanaged = args[1].equals("unmanaged");
    for (int job = 0; job < Integer.parseInt(args[0]); job++) {
      long start = System.nanoTime();
      ApplicationId app = client.submit(unmanaged);
      if (unmanaged) {
        client.startMaster(app);
      }
      client.awaitSuccess(app);
      System.out.println((System.nanoTime() - start) / 1e6);
    }
  }

  /** The master finds its jars on the node, so that nothing has to be localized. */
  ApplicationId submit(boolean unmanaged) throws Exception {
    ApplicationSubmissionContext app = yarn.createApplication().getApplicationSubmissionContext();
    app.setUnmanagedAM(unmanaged);
    app.setResource(TrueMaster.SIZE);
    app.setMaxAppAttempts(1);
    app.setAMContainerSpec(
        TrueMaster.launch(
            "$JAVA_HOME/bin/java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx128m -cp '%s' TrueMaster"
                .formatted(System.getProperty("java.class.path"))));
    return yarn.submitApplication(app);
  }

  void awaitSuccess(ApplicationId app) throws Exception {
    var ends =
        EnumSet.of(
            YarnApplicationState.FINISHED,
            YarnApplicationState.FAILED,
            YarnApplicationState.KILLED);
    ApplicationReport[] report = new ApplicationReport[1];
    Program.await(
        () -> {
          report[0] = yarn.getApplicationReport(app);
          return ends.contains(report[0].getYarnApplicationState());
        });
    if (report[0].getFinalApplicationStatus() != FinalApplicationStatus.SUCCEEDED) {
      throw new IllegalStateException(report[0].toString());
    }
  }

  /** On a thread of its own, since it pauses for 100 ms after the job has finished. */
  private void startMaster(ApplicationId app) throws Exception {
    Program.await(() -> yarn.getAMRMToken(app) != null);
    var token = yarn.getAMRMToken(app);
    token.setService(ClientRMProxy.getAMRMTokenService(yarn.getConfig()));
    UserGroupInformation user = UserGroupInformation.createRemoteUser(app.toString());
    user.addToken(token);
    PrivilegedExceptionAction<Void> master =
        () -> {
          TrueMaster.run(yarn.getConfig());
          return null;
        };
    new Thread(new FutureTask<>(() -> user.doAs(master))).start();
  }
}
