import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.core.AdditionalMeasureProducer;
import weka.core.Instances;

/**
 * Cross-validates Weka's learners for weka.py. Each line of input holds, between tabs, an ARFF file whose
 * first column is the fold, the measure of size, the learner's class and its options. Each line of output
 * is the error, and the mean size and CPU seconds of a fit.
 */
public class WekaFolds {
    static final int FOLDS = 10;

    public static void main(String[] arguments) throws Exception {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            String[] fields = line.split("\t");
            Instances data;
            try (FileReader file = new FileReader(fields[0])) {
                data = new Instances(file);
            }
            double[] folds = data.attributeToDoubleArray(0);
            data.deleteAttributeAt(0);
            data.setClassIndex(data.numAttributes() - 1);

            double wrong = 0, size = 0, seconds = 0;
            for (int fold = 0; fold < FOLDS; fold++) {
                Instances training = new Instances(data, folds.length);
                for (int row = 0; row < folds.length; row++) {
                    if (folds[row] != fold) training.add(data.instance(row));
                }
                Classifier model = Classifier.forName(fields[2], Arrays.copyOfRange(fields, 3, fields.length));
                long start = clock.getCurrentThreadCpuTime();
                model.buildClassifier(training);
                seconds += (clock.getCurrentThreadCpuTime() - start) / 1e9;
                size += ((AdditionalMeasureProducer) model).getMeasure(fields[1]);
                for (int row = 0; row < folds.length; row++) {
                    if (folds[row] != fold) continue;
                    if (model.classifyInstance(data.instance(row)) != data.instance(row).classValue()) wrong++;
                }
            }
            System.out.println(wrong / folds.length + " " + size / FOLDS + " " + seconds / FOLDS);
        }
    }
}
