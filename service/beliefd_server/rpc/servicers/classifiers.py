"""Predicting one column, and how well that goes. The learners are imported when first asked for."""

from collections.abc import Iterable, Iterator
from functools import partial

from beliefd.errors import InvalidQueryError
from beliefd.v1 import classifiers_pb2 as pb
from beliefd.v1.learning_pb2 import Edge
from beliefd_server.learning.progress import keep_quiet
from beliefd_server.network.types import CONTINUOUS
from beliefd_server.rpc.call import Call
from beliefd_server.rpc.codecs.messages import version_of
from beliefd_server.rpc.progress import stream_progress
from beliefd_server.rpc.servicer import Servicer
from beliefd_server.rpc.servicers.learning import register_fit
from beliefd_server.rpc.streams import peek

_FOLDS = 5


class ClassifierServicer(Servicer):
    service = pb.DESCRIPTOR.services_by_name["ClassifierService"]
    admin_methods = ("LearnClassifier", "CrossValidate")

    def learn_classifier(
        self, requests: Iterable[pb.LearnClassifierRequest], call: Call
    ) -> Iterator[pb.LearnClassifierResponse]:
        from beliefd_server.rpc.learners import classifier_learner

        first, requests = peek(requests)
        self.registry.check_registration(first.destination.id, first.destination.label)
        learner = classifier_learner(first, call)
        work = partial(learner.learn, learner.read(requests, call))
        fit, classifier = yield from stream_progress(work, pb.LearnClassifierResponse, call.job)
        message = register_fit(self.registry, first.destination, fit, call)
        message.registration.notes.extend(classifier.notes)
        yield pb.LearnClassifierResponse(
            fit=message,
            target=classifier.target,
            method=classifier.method,
            edges=[Edge(parent=parent, child=child) for parent, child in classifier.edges],
            shrinkage=classifier.shrinkage,
            log_losses=classifier.log_losses,
        )

    def evaluate(self, requests: Iterable[pb.EvaluateRequest], call: Call) -> pb.EvaluateResponse:
        from beliefd_server.learning.validation.predictions import predict
        from beliefd_server.rpc.codecs.evaluation import check_scoring, evaluation_message
        from beliefd_server.rpc.codecs.learning import read_reading
        from beliefd_server.rpc.learners import read_data, states_of

        first, requests = peek(requests)
        check_scoring(scoring := first.scoring)
        model, reading = self.resolve(first.model, call, CONTINUOUS), read_reading(first.reading)
        if reading.states or reading.bins or reading.default_bins:
            raise InvalidQueryError("the model declares the states, so omit states= and bins=")
        states = states_of(model.network)
        data = read_data(requests, call, reading, states, only=states)
        found = predict(
            model.engine, scoring.target, data, reading, scoring.blank_unknown, call.job
        )
        return pb.EvaluateResponse(
            model=version_of(model), evaluation=evaluation_message(found, scoring, call.job)
        )

    def cross_validate(
        self, requests: Iterable[pb.CrossValidateRequest], call: Call
    ) -> Iterator[pb.CrossValidateResponse]:
        from beliefd_server.learning.validation.predictions import cross_validate
        from beliefd_server.rpc import learners
        from beliefd_server.rpc.codecs.evaluation import check_scoring, evaluation_message

        first, requests = peek(requests)
        check_scoring(scoring := first.scoring)
        learner: learners.Learner[object]
        match first.WhichOneof("learner"):
            case "classifier":
                learner = learners.classifier_learner(first.classifier, call)
            case "structure":
                learner = learners.structure_learner(first.structure, call)
            case "parameters":
                learner = learners.parameter_learner(first.parameters, self, call)
            case _:
                raise InvalidQueryError("say what to learn: a classifier, structure or parameters")
        work = partial(
            cross_validate,
            lambda training: learner.learn(training, keep_quiet)[0].network,
            scoring.target,
            learner.read(requests, call),
            learner.reading,
            first.folds or _FOLDS,
            first.seed,
            scoring.blank_unknown,
            call.job,
        )
        found, folds = yield from stream_progress(work, pb.CrossValidateResponse, call.job)
        parts = filter(None, map(found.scored, folds))
        yield pb.CrossValidateResponse(
            evaluation=evaluation_message(found, scoring, call.job),
            folds=[pb.Scores(**part.scores()._asdict()) for part in parts],
        )
