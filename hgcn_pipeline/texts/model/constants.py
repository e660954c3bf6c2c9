"""The numbers that decide the default model's answers, each with its reason. The ablations suite varies them.

They were chosen on the development corpora, and are the same for every corpus.
"""

# The corpus
SAMPLED_DOCS = 20_000  # more texts no longer move a centre or a covariance
TYPICAL_DOCS = 1500  # enough to measure a member's spread, also for a rare class

# Linear members
LEAST_SPREAD = 0.05  # one label a class has no spread at all
USUAL_SPREAD, USUAL_SPREAD_WORTH = 0.7, 10  # within a class, and its worth in labels: two wrong ones can't move it
RIDGE_PENALTIES = {"close": 0.3, "loose": 3.0}  # multi-label: intents want the first, and emotions the second
SELF_TRAINING_ROUNDS = 6  # few texts change class after that
SELF_TRAINING_SHRINKAGE = 0.8  # of the covariance, since pseudo-labels understate the spread between classes
ANCHOR = 30  # a label counts as this many texts, so that a rare class can't drift to a cluster of a large one
SELF_TRAINING_MARGIN = 7  # in nats; it sets how much a class's size counts against a text's own scores
KERNEL_SHARPNESS, KERNEL_PENALTY = 4, 0.1
MOST_LANDMARKS = 3000  # examples that the kernel learns from; its time grows with their cube

# Class names
TEMPLATES = ("{}", "This is {}.", "Topic: {}", "{} news", "I have a question about {}.")  # a bare word is no sentence
DESCRIPTION_WEIGHT = 4  # in labels; with less, overlapping names drift below the nearest name
ENOUGH_LABELS = 4  # a described class with fewer also gets pseudo-labels
PSEUDO_LABELS_WORTH = 16  # in labels, for a class with none; n labels divide it by (n + 1) squared
PSEUDO_LABELS, PSEUDO_LABELS_FROM = 40, 0.9  # for a class, spread over this share of its texts, the surest first
NAMES_SHARE = 0.4  # of the attention before any label; pseudo-labels alone drift where classes are not clusters

# Words
WORD_STEPS, WORD_RATE, WORD_PENALTY = 50, 0.15, 0.01
WORD_JUDGES = 300  # it is fitted without only as many folds as hold this many labels

# Messages through topics, entities and linked columns
MESSAGE_PRIOR = 1  # in texts: a node with one other text says half of what that text does

# Tuning
FEWEST_TO_TUNE, FEWEST_A_CLASS_TO_TUNE = 50, 4  # labels; with fewer it only memorises
FEWEST_TEXTS_TO_TUNE = 1000  # tuning takes a minute whatever the corpus, and a smaller one otherwise trains in seconds
NATS_AGAINST_TUNING = 6  # of held-out likelihood for the smoothed views: a needless trial costs less than a missed one
TUNING_RATE, HEAD_RATE = 6e-5, 2e-3  # at three times that rate, ten labels a class lose five points
TEXTS_PER_STEP = 16
TUNING_PASSES, FEWEST_STEPS = 3, 55  # with all labels; the trial before them gets half as much
MOST_TUNED_TOKENS = 30_000  # that the phase with all labels reads, which bounds its time
MOST_TUNED_WEIGHTS = 100_000_000  # a base-size encoder; a larger one needs more than 4 GB
TRIAL_JUDGES = 100  # the trial leaves out folds until it has this many labels, but at most two folds
LEAST_TUNED_WEIGHT = 0.1  # a trial that earns less is dropped
LEAST_DOUBT, MOST_CHARACTERS_REREAD = 0.05, 500_000  # surer texts, and any beyond that, are not encoded again

# Weighing
SMOOTHED_PRIOR = SELF_TRAINED_PRIOR = 1.5  # in log-attention: with few labels, the corpus knows more than they do
INERTIA = 3  # the nats of held-out likelihood that it takes to move the attention from those priors
AGREEMENT_POWER = 1.7  # voters agree more often than they are right
WITH_NAMES_POWER = 2.5  # and more so where they learn from the same pseudo-labels
MOST_AGREEMENT = 0.97  # even unanimous voters are sometimes wrong
USUAL_MARGIN = 1.5  # in nats; multi-label starts here, having no self-trained voters whose agreement could set it
MARGIN_SPREAD, MULTI_LABEL_SPREAD = 0.5, 1.0  # in logs: how far the labels move the margin from there
USUAL_INTERCEPT = -1  # multi-label: loud scores would otherwise answer too many classes. A softmax ignores it
GATES = {  # each added kind's weight before any label, and its spread
    "word": (0.03, 0.1),
    "topic": (0.02, 0.1),
    "entity": (0.02, 0.1),
    "link": (0.2, 0.4),
    "tuned": (0.5, 0.2),
}
LABEL_NOISE, NOISE_SPREAD = -4.6, 1.5  # the log-odds that a label is arbitrary, so that a wrong one has a bounded say
FEWEST_JUDGES = 20  # with fewer full-weight labels, the others judge too
MOST_JUDGED_SCORES = 200_000  # labels times classes; a dozen weights need no more
WEIGHING_STEPS, WEIGHING_RATE = 40, 0.2

# Class sizes
SKEW_POWER = 0.8  # scores for even classes understate a skew, but a fixed point would wipe out rare classes
CHANCE_SKEW = 0.15  # the variance of the log shares that chance alone gives with one label a class
DISTINCT_NAMES = 30  # among so many, a name tells its class's size as one label does; among more, names get confused
CORPUS_WORTH = 10  # in random labels a class
UNEXPLAINED = 0.3  # the part of random labels' unevenness that estimated shares may fail to explain
FIRST_LABEL = 0.8  # is taken off each class's count, as every class was given one; it fades as the labels grow
THRESHOLDS = (0.1, 0.5)  # multi-label: a class that is more likely than not is answered, and a long shot is not

# A language model's labels
MODEL_LABEL_WEIGHT = 0.9  # below 1, so that people's labels alone judge the members if there are enough
DIVERGENCE_FOR_NO_SHARE = 0.24  # in nats: about twice a good teacher's, and half that of one that swaps classes
SHARE_SPREAD = 0.25  # how far people's labels move a student's share from there
MOST_MODEL_CONFIDENCE = 0.99

# Unfamiliar texts
UNFAMILIAR_SHARE = 0.02  # of the corpus's own texts
UNFAMILIAR_BELIEF = 0.1  # the part of its answer's lead over chance that it keeps
