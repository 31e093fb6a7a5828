import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/**
 * Runs HDFS until its input ends. Usage: MiniCluster DIR single|ha
 *
 * <p>It prints the name nodes' ports on one line, and then answers each command with a line.
 */
public class MiniCluster {
  public static void main(String[] args) throws Exception {
    boolean ha = args[1].equals("ha");
    Configuration conf = new HdfsConfiguration();
    conf.setLong("dfs.blocksize", 4 << 20);
    conf.setInt("dfs.heartbeat.interval", 1);
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    MiniDFSCluster.Builder builder = new MiniDFSCluster.Builder(conf, new File(args[0]));
    if (ha) {
      builder.nnTopology(MiniDFSNNTopology.simpleHATopology());
    }
    MiniDFSCluster cluster = builder.build();
    if (ha) {
      cluster.transitionToActive(0);
    }
    DistributedFileSystem fs = cluster.getFileSystem(0);
    fs.setPermission(new Path("/"), new FsPermission((short) 0777));
    fs.mkdirs(new Path("/striped"));
    fs.setErasureCodingPolicy(new Path("/striped"), "RS-6-3-1024k");
    System.out.println(cluster.getNameNodePort(0) + (ha ? " " + cluster.getNameNodePort(1) : ""));

    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
    for (String command; (command = commands.readLine()) != null; ) {
      switch (command) {
        case "stop-active":
          cluster.shutdownNameNode(0);
          break;
        case "promote-standby":
          cluster.transitionToActive(1);
          break;
        case "restart-datanode":
          cluster.restartDataNode(0, true);
          break;
        default:
          throw new IllegalArgumentException(command);
      }
      System.out.println("done");
    }
    Runtime.getRuntime().halt(0);
  }
}
